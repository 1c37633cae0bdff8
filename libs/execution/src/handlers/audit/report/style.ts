export const STYLE = `
:root { color-scheme: light dark; --paper: #fff; --ink: #1b2129; --soft: #58626f; --rule: #d9dee5; --well: #f4f6f8;
  --link: #1a56b0; --good: #17663a; --good-well: #e6f4ea; --bad: #a3211a; --bad-well: #fdeceb; }
@media screen and (prefers-color-scheme: dark) {
  :root { --paper: #14181d; --ink: #e4e8ed; --soft: #9ba6b3; --rule: #333c47; --well: #1e242c;
    --link: #8ab8ff; --good: #7fd6a0; --good-well: #16301f; --bad: #ff9d96; --bad-well: #3a1c1a; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--paper); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 58rem; margin: 0 auto; padding: 2.5rem 1.25rem; }
a { color: var(--link); }
p { margin: .25rem 0; }
h1 { margin: 0; font-size: 1.9rem; line-height: 1.25; }
h2 { margin: 2.25rem 0 .75rem; font-size: 1.2rem; }
h3 { margin: 0; font-size: 1rem; }
h4, summary { margin: .75rem 0 .25rem; font-size: .875rem; font-weight: 600; }
summary { margin: .25rem 0; color: var(--soft); font-weight: 400; cursor: pointer; }
code, .code { font: .8125rem/1.5 ui-monospace, monospace; }
.over, .kind, .time, dt, figcaption span, .seal, footer { color: var(--soft); font-size: .8125rem; }
.child { margin-top: 2.5rem; padding-top: 1.5rem; border-top: 2px solid var(--ink); }
.child h2 { margin: 0; }
dl { display: flex; flex-wrap: wrap; gap: .4rem 2rem; margin: .4rem 0; }
header dl { margin: 1rem 0 1.25rem; }
dd { margin: 0; }
.good { color: var(--good); background: var(--good-well); }
.bad { color: var(--bad); background: var(--bad-well); }
.plain { color: var(--ink); background: var(--well); }
.badge { padding: .1rem .6rem; border: 1px solid; border-radius: 1rem; font-size: .75rem; font-weight: 600; vertical-align: middle; white-space: nowrap; }
.notice { margin: .5rem 0; padding: .6rem .9rem; border-left: 4px solid; }
.exchange { display: grid; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); gap: 0 1.25rem; margin: 1rem 0; }
figure { margin: .5rem 0; }
figcaption { margin-bottom: .15rem; font-size: .8125rem; }
figcaption span { margin-left: .35rem; }
.text { max-height: 22rem; padding: .55rem .8rem; overflow: auto; border-radius: 6px; background: var(--well); white-space: pre-wrap; }
.why { padding-left: .7rem; border-left: 2px solid var(--rule); color: var(--soft); white-space: pre-wrap; }
img { max-width: min(100%, 28rem); border-radius: 6px; }
table { width: 100%; border-collapse: collapse; border-bottom: 1px solid var(--rule); }
th, td { padding: .5rem 1rem .5rem 0; border-top: 1px solid var(--rule); text-align: left; vertical-align: baseline; }
th { width: 26%; font-weight: 600; }
th a, .aside a { text-decoration: none; }
.aside { padding-right: 0; text-align: right; white-space: nowrap; }
article { position: relative; margin-left: .9rem; padding: 0 0 1.25rem 1.75rem; border-left: 2px solid var(--rule); }
article:last-of-type { border-color: transparent; }
article.nested { padding-left: 3.5rem; }
.number { position: absolute; top: 0; left: -1px; min-width: 1.6rem; padding: 0 .3rem; transform: translateX(-50%); border: 2px solid var(--rule); border-radius: 1rem; background: var(--paper); font-size: .75rem; line-height: 1.35rem; text-align: center; white-space: nowrap; }
.line { display: flex; flex-wrap: wrap; gap: 0 .6rem; align-items: baseline; }
.time { margin-left: auto; font-variant-numeric: tabular-nums; }
footer { margin-top: 2rem; padding-top: 1rem; border-top: 1px solid var(--rule); }
@media print {
  body { font-size: 10pt; }
  main { max-width: none; padding: 0; }
  .text { max-height: none; overflow: visible; border: 1px solid var(--rule); }
  details::details-content { content-visibility: visible; }
  summary { color: inherit; font-weight: 600; list-style: none; }
  h2, h4, summary, .line, figcaption { break-after: avoid; }
  tr, img { break-inside: avoid; }
}
`;
