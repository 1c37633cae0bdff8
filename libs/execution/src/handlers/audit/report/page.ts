import { hash } from 'node:crypto';
import Mustache from 'mustache';
import { STYLE } from './style.js';

// What the template reads. No field is optional, since Mustache would look for a missing one in the object around it.

export type Tone = 'good' | 'bad' | 'plain';

export interface Fact {
  name: string;
  value: string;
}

/** A text under a caption. */
export interface Quote extends Fact {
  note: string;
  /** An http or https address, or nothing. */
  href: string;
  isCode: boolean;
}

export interface Part {
  heading: string;
  folded: boolean;
  facts: Fact[];
  quotes: Quote[];
}

/** A step, or something that happened to the run between steps. */
export interface Entry {
  anchor: string;
  number: string;
  title: string;
  kind: string;
  time: string;
  nested: boolean;
  badges: { text: string; tone: Tone }[];
  /** What it came to, in a sentence, and why. */
  gist: string;
  why: string;
  parts: Part[];
  pictures: { source: string; caption: string }[];
  children: string[];
}

export interface RunSection {
  id: string;
  title: string;
  isChild: boolean;
  status: { text: string; tone: Tone };
  facts: Fact[];
  given: Quote[];
  outcome: Quote[];
  entries: Entry[];
  seal: Fact[];
}

export interface Report {
  title: string;
  madeAt: string;
  madeFor: string;
  notices: { tone: Tone; heading: string; text: string }[];
  decisions: Pick<Entry, 'anchor' | 'title' | 'gist' | 'why'>[];
  calls: (Pick<Entry, 'anchor' | 'title'> & { call: string; answer: string })[];
  sources: (Omit<Quote, 'isCode'> & { anchor: string })[];
  runs: RunSection[];
}

/** The style sheet is named by its digest, so that no other style would apply, let alone a script. */
export const POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; img-src data:; base-uri 'none'; form-action 'none'`;

const PARTIALS = {
  facts:
    '{{#facts.length}}<dl>{{#facts}}<div><dt>{{name}}</dt><dd>{{value}}</dd></div>{{/facts}}</dl>{{/facts.length}}',
  name: '{{#href}}<a href="{{href}}" rel="noreferrer"><bdi>{{name}}</bdi></a>{{/href}}{{^href}}<bdi>{{name}}</bdi>{{/href}}',
  quote: `<figure><figcaption><b>{{>name}}</b> <span>{{note}}</span></figcaption><div class="text{{#isCode}} code{{/isCode}}" dir="auto">{{value}}</div></figure>`,
  badge: '<span class="badge {{tone}}">{{text}}</span>',
  why: '{{#why}}<p class="why" dir="auto">{{why}}</p>{{/why}}',
  part: '{{>facts}}{{#quotes}}{{>quote}}{{/quotes}}',
  exchange:
    '<div class="exchange"><div>{{#given}}{{>quote}}{{/given}}</div><div>{{#outcome}}{{>quote}}{{/outcome}}</div></div>',
};

const OPENING = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{{title}}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
{{#first}}
<header><p class="over">Run report · {{id}}</p><h1><bdi>{{title}}</bdi> {{#status}}{{>badge}}{{/status}}</h1>{{>facts}}</header>
{{/first}}
{{#notices}}<p class="notice {{tone}}"><b>{{heading}}</b> {{text}}</p>{{/notices}}
{{#first}}{{>exchange}}{{/first}}
{{#decisions.length}}
<h2>Decisions</h2>
<table>{{#decisions}}<tr><th><a href="#{{anchor}}">{{title}}</a></th><td><p>{{gist}}</p>{{>why}}</td></tr>{{/decisions}}</table>
{{/decisions.length}}
{{#calls.length}}
<h2>Calls to other systems</h2>
<table>{{#calls}}<tr><th><a href="#{{anchor}}">{{title}}</a></th><td><p><code>{{call}}</code></p><p class="why">{{answer}}</p></td></tr>{{/calls}}</table>
{{/calls.length}}
{{#sources.length}}
<h2>Sources</h2>
<table>{{#sources}}<tr><th>{{>name}}</th><td>{{note}}</td><td class="aside"><a href="#{{anchor}}">{{value}}</a></td></tr>{{/sources}}</table>
{{/sources.length}}
`;

const RUN_OPENING = `<section id="{{id}}">
{{^isChild}}<h2>Step by step</h2>{{/isChild}}
{{#isChild}}
<header class="child"><p class="over">Child run · {{id}}</p><h2><bdi>{{title}}</bdi> {{#status}}{{>badge}}{{/status}}</h2>{{>facts}}</header>
{{>exchange}}
{{/isChild}}
`;

const ENTRY = `<article id="{{anchor}}"{{#nested}} class="nested"{{/nested}}>
<span class="number">{{number}}</span>
<div class="line"><h3>{{title}}</h3> <span class="kind">{{kind}}</span> {{#badges}}{{>badge}} {{/badges}}<span class="time">{{time}}</span></div>
{{#gist}}<p>{{gist}}</p>{{/gist}}{{>why}}
{{#parts}}
{{#folded}}<details><summary>{{heading}}</summary>{{>part}}</details>{{/folded}}
{{^folded}}{{#heading}}<h4>{{heading}}</h4>{{/heading}}{{>part}}{{/folded}}
{{/parts}}
{{#pictures}}<figure><figcaption><span>{{caption}}</span></figcaption>{{#source}}<img src="{{source}}" alt="A picture that the run made">{{/source}}</figure>{{/pictures}}
{{#children}}<p><a href="#{{.}}">Child run {{.}}</a></p>{{/children}}
</article>
`;

const RUN_CLOSING = `<p class="seal">{{#seal}}{{name}} <code>{{value}}</code><br>{{/seal}}</p>
</section>
`;

const CLOSING = `<footer>Made by Runledger for <bdi>{{madeFor}}</bdi> at {{madeAt}}. This page is not signed: the run’s export is the evidence, and <code>runledger verify</code> checks it.</footer>
</main>
</body>
</html>
`;

/** Controls would be dropped, and those of direction can make a text read as another. */
const UNSEEN = /[^\P{Cc}\n\r\t]|[\u202a-\u202e\u2066-\u2069]/gu;
const named = (character: string): string =>
  `⟨U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}⟩`;

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
/** Enough, as every attribute above is in double quotes. Mustache's own would also rewrite each slash of a picture. */
const escape = (text: string): string =>
  text.replace(UNSEEN, named).replace(/[&<>"]/g, (character) => ENTITIES[character] ?? '');

const render = (template: string, view: object): string => Mustache.render(template, view, PARTIALS, { escape });

export function* pageOf(report: Report): Generator<string> {
  yield render(OPENING, { ...report, first: report.runs[0] });
  for (const run of report.runs) {
    yield render(RUN_OPENING, run);
    for (const entry of run.entries) yield render(ENTRY, entry);
    yield render(RUN_CLOSING, run);
  }
  yield render(CLOSING, report);
}
