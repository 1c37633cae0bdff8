import mammoth from 'mammoth';
import { unreadable, type Reading } from '../reading.js';
import { blocksOf } from './html-blocks.js';
import { attribute, elementsIn, parseHtml, textIn } from './html-tree.js';
import { paragraphs, titleAmong } from './lines.js';

/** The container of both a `.doc` and a `.docx` with a password. */
const COMPOUND_FILE = 'd0cf11e0';

export async function readDocx(bytes: Uint8Array): Promise<Reading> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (buffer.toString('hex', 0, 4) === COMPOUND_FILE) {
    throw buffer.includes(Buffer.from('EncryptedPackage', 'utf16le'))
      ? unreadable('encrypted', 'The document is encrypted; save it without its password')
      : unreadable('damaged', 'The file is in the old Word format (.doc); save it as .docx');
  }
  if (buffer.toString('latin1', 0, 2) !== 'PK') throw unreadable('damaged', 'The file is not a Word document (.docx)');

  const { value } = await mammoth.convertToHtml(
    { buffer },
    {
      styleMap: ["p[style-name='Title'] => h1.title:fresh"],
      includeEmbeddedStyleMap: false,
      externalFileAccess: false,
      // Pictures are not unpacked. Their descriptions stay.
      convertImage: mammoth.images.imgElement(() => Promise.resolve({ src: '' })),
    },
  );
  const tree = parseHtml(value);
  const title = elementsIn(tree).find((element) => attribute(element, 'class') === 'title');
  const blocks = blocksOf(tree);
  return { title: title ? textIn(title) : titleAmong(blocks), text: paragraphs(blocks) };
}
