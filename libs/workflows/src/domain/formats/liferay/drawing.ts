// Labels and positions. The designer's other languages and bendpoints outlast an edit of either.
import { stringify } from 'safe-stable-stringify';
import { isObject, JsonObject } from '#kernel';
import { fromJsonText } from '../../written-values.js';
import { childrenOf, LANGUAGE, leaf, parent, shownLabel, textOf, type Element } from './element.js';
import { textIn, unlessRewritten, type Part, type Values } from './parts.js';

export const LABELS: Part = {
  tags: ['labels'],
  fields: ['label'],
  read: (found) => ({ label: shownLabel(childrenOf(found))?.text }),
  write(values, refuse, kept) {
    const text = textIn(values, 'label', refuse)?.trim();
    if (!text) return [];
    const labels = childrenOf(kept);
    const shown = shownLabel(labels);
    if (!shown) return [parent('labels', [{ tag: 'label', attributes: { 'language-id': LANGUAGE }, text }])];
    return [
      parent(
        'labels',
        labels.map((label) => (label === shown ? { ...label, text } : label)),
      ),
    ];
  },
  details: unlessRewritten,
};

const metadataIn = (elements: Element[]): Values | undefined =>
  JsonObject.safeParse(fromJsonText(textOf(elements, 'metadata')) ?? {}).data;

const isPoint = (xy: unknown): xy is [number, number] =>
  Array.isArray(xy) && xy.length === 2 && xy.every((each) => typeof each === 'number');

const asMetadata = (values: Values): Element[] =>
  stringify(values) === '{}' ? [] : [leaf('metadata', stringify(values))];

export const METADATA: Part = {
  tags: ['metadata'],
  fields: ['position'],
  read(found, note) {
    const metadata = metadataIn(found);
    const xy = metadata?.xy;
    // JSON has no negative zero.
    if (isPoint(xy)) return { position: { x: xy[0] || 0, y: xy[1] || 0 } };
    if (!metadata || xy !== undefined)
      note(
        'warn',
        'invalid-position',
        'has <metadata> that is not JSON with two numbers as its "xy", which is ignored',
      );
    return {};
  },
  write({ position, type }, _refuse, kept) {
    const xy = isObject(position) ? [position.x, position.y] : undefined;
    return asMetadata({ ...metadataIn(kept), xy: isPoint(xy) ? xy : undefined, terminal: type === 'end' || undefined });
  },
  details: (found) => asMetadata({ ...metadataIn(found), xy: undefined, terminal: undefined }),
};
