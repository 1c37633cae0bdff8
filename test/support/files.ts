import JSZip from 'jszip';

const FONT = '/Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >>';
const stream = (content: string, entries = '') =>
  `<</Length ${content.length} ${entries}>>\nstream\n${content}\nendstream`;

function assembled(objects: string[]) {
  let file = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [n, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${n + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<</Size ${objects.length + 1} /Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + table + trailer, 'latin1');
}

/** A page is its lines. One with none has only a grey box, as a scan has only a picture. */
export function pdf(pages: string[][]) {
  const objects = [
    '<</Type /Catalog /Pages 2 0 R>>',
    `<</Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${3 + 2 * n} 0 R`).join(' ')}]>>`,
    ...pages.flatMap((lines, n) => {
      const content = lines.length
        ? `BT /F 12 Tf 14 TL 72 720 Td ${lines.map((line) => `(${line}) '`).join(' ')} ET`
        : '0.5 g 72 72 400 600 re f';
      return [
        `<</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources <<${FONT}>> /Contents ${4 + 2 * n} 0 R>>`,
        stream(content),
      ];
    }),
  ];
  return assembled(objects);
}

/** Each of twelve figures draws the next ten times, so no reader comes to its end. */
export function endlessPdf() {
  const uses = (object: number) => `/Resources <</XObject <</X ${object} 0 R>> ${FONT} >>`;
  const figure = (n: number) =>
    stream(
      n < 11 ? '/X Do '.repeat(10) : 'BT /F 12 Tf 72 720 Td (a) Tj ET',
      `/Subtype /Form /BBox [0 0 612 792] ${uses(5 + n)}`,
    );
  return assembled([
    '<</Type /Catalog /Pages 2 0 R>>',
    '<</Type /Pages /Count 1 /Kids [3 0 R]>>',
    `<</Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] ${uses(5)} /Contents 4 0 R>>`,
    ...Array.from({ length: 12 }, (_, n) => figure(n)),
  ]);
}

/** Each paragraph is its text and, for a heading, its style. */
export function docx(paragraphs: [string, string?][]) {
  const body = paragraphs.map(
    ([text, style]) =>
      `<w:p>${style ? `<w:pPr><w:pStyle w:val="${style}"/></w:pPr>` : ''}<w:r><w:t>${text}</w:t></w:r></w:p>`,
  );
  const namespace = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main';
  return new JSZip()
    .file('word/document.xml', `<w:document xmlns:w="${namespace}"><w:body>${body.join('')}</w:body></w:document>`)
    .generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' });
}

export const jsonLines = (...lines: (object | string)[]) =>
  lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');
