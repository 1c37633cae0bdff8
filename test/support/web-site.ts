import { answers, StandIn, type Behaviour } from './stand-in.js';

export const typed = (type: string, body: string | Buffer, headers = {}) =>
  answers(body, 200, { 'content-type': type, ...headers });
export const html = (body: string, headers = {}) => typed('text/html', body, headers);
export const page = (text: string, ...links: string[]) =>
  html(`<title>${text}</title><p>${text}</p>${links.map((link) => `<a href="${link}"></a>`).join('')}`);
export const redirects = (location: string, status = 301) => answers('', status, { location });
/** It asks for no pause, so that the tries follow at once. */
export const down = answers('', 503, { 'retry-after': '0' });

/** A site on loopback. What `pages` lacks is a 404. */
export class WebSite {
  pages: Record<string, Behaviour> = {};

  private constructor(private readonly standIn: StandIn) {}

  static async start() {
    return new WebSite(await StandIn.start());
  }

  get url() {
    return this.standIn.url;
  }

  get host() {
    return this.standIn.host;
  }

  get asked() {
    return this.standIn.requests.map(({ url }) => url);
  }

  /** Forgets what was asked. */
  serves(pages: Record<string, Behaviour>, otherwise = answers('', 404)) {
    this.pages = { ...pages };
    this.standIn.will((response, request) => (this.pages[request.url] ?? otherwise)(response, request));
  }

  /** Holds a page back until the returned function is called. */
  hold(path: string) {
    const behaviour = this.pages[path];
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    this.pages[path] = (response, request) => released.then(() => behaviour(response, request));
    return release;
  }

  sitemap(kind: 'urlset' | 'sitemapindex', ...links: string[]) {
    const entry = kind === 'urlset' ? 'url' : 'sitemap';
    const entries = links.map((link) => `<${entry}><loc>\n${new URL(link, this.url)}\n</loc></${entry}>`);
    return `<?xml version="1.0"?>\n<${kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${entries.join('')}</${kind}>`;
  }
}
