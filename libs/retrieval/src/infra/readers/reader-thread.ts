import { parentPort } from 'node:worker_threads';
import { LIMITS, messageOf, RunledgerError } from '#kernel';
import { decode, decodeHtml } from './formats/decode.js';
import { oneLine } from './formats/lines.js';
import { requireLength, type Answer, type Job, type Reading, type Refusal } from './reading.js';

const CAUSE_LENGTH = 200;

/** Each library is loaded when its format first comes. */
async function read({ bytes, format, charset }: Job): Promise<Reading> {
  switch (format) {
    case 'text':
      return { text: decode(bytes, charset) };
    case 'markdown':
      return (await import('./formats/markdown.js')).readMarkdown(decode(bytes, charset));
    case 'html':
      return (await import('./formats/html.js')).readHtml(decodeHtml(bytes, charset));
    case 'pdf':
      return (await import('./formats/pdf.js')).readPdf(bytes);
    case 'docx':
      return (await import('./formats/docx.js')).readDocx(bytes);
    case 'sitemap':
      return { text: '', sitemap: (await import('./formats/sitemap.js')).readSitemap(bytes) };
  }
}

async function answer(job: Job): Promise<Answer> {
  try {
    const { title = '', ...reading } = await read(job);
    requireLength(reading.text.length);
    const fit = oneLine(title).slice(0, LIMITS.titleLength).toWellFormed();
    return { reading: fit ? { title: fit, ...reading } : reading };
  } catch (error) {
    if (error instanceof RunledgerError) return { refusal: error.findings?.[0] as Refusal };
    const cause = oneLine(messageOf(error)).slice(0, CAUSE_LENGTH);
    return { refusal: { code: 'damaged', message: `The file is damaged, or is not ${job.format}: ${cause}` } };
  }
}

parentPort?.on('message', (job: Job) => void answer(job).then((reply) => parentPort?.postMessage(reply)));
