const SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

/** Raster formats only: an SVG can hold a script. */
export function pictureType(content: Buffer): string | undefined {
  const head = content.toString('hex', 0, 12);
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(head))?.[0];
}
