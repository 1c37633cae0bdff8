import { distinct } from '#kernel';
import { splitAtPlaceholders, type Channel } from '../../../contract/index.js';
import { clip } from '../../findings.js';
import { parseTemplate } from '../../templates.js';
import { leaf, textOf } from './element.js';
import { same, textIn, textPart, type Part } from './parts.js';
import { RECIPIENTS } from './people.js';

const hasVariables = (text = ''): boolean => splitAtPlaceholders(text).length > 1;

/** Liferay's plain text has no variables. Undefined if FreeMarker would not say the same. */
function asFreeMarker(text: string): string | undefined {
  const pieces = splitAtPlaceholders(text);
  const template = pieces.map((piece, index) => (index % 2 === 0 ? piece : `\${${piece}!}`)).join('');
  const isPlain = pieces.every((piece, index) =>
    index % 2 === 0 ? !/#\{|<\/[#@]/.test(piece) : /^[a-z_]/i.test(piece),
  );
  return isPlain && same(parseTemplate(template, 'freemarker'), parseTemplate(text, 'text')) ? template : undefined;
}

/** Liferay takes a notification's description for its subject. */
const WORDING: Part = {
  tags: ['description', 'template', 'template-language'],
  fields: ['subject', 'notify', 'language'],
  read(found, note) {
    const subject = textOf(found, 'description');
    const notify = textOf(found, 'template') ?? '';
    const language = textOf(found, 'template-language')?.toLowerCase() ?? 'text';
    if (language === 'text' && [subject, notify].some(hasVariables))
      note('warn', 'template-variables', 'has {{braces}} in a text notification, which here stand for a variable');
    return { subject, notify, language };
  },
  write(values, refuse) {
    const language = textIn(values, 'language', refuse) ?? 'text';
    const texts = ['subject', 'notify'].map((field) => textIn(values, field, refuse) ?? '');
    const translates = language === 'text' && texts.some(hasVariables);
    const [subject, template] = translates ? texts.map(asFreeMarker) : texts;
    if (subject === undefined || template === undefined) refuse('this text notification; write it in FreeMarker');
    return [
      ...(subject ? [leaf('description', subject)] : []),
      leaf('template', template ?? ''),
      leaf('template-language', translates ? 'freemarker' : language),
    ];
  },
};

const TYPE_OF: Record<Channel, string> = { inbox: 'user-notification', email: 'email' };
const BOTH: Channel[] = ['inbox', 'email'];

const CHANNELS: Part = {
  tags: ['notification-type'],
  fields: ['channels'],
  read(found, note) {
    const types = distinct(found.flatMap(({ text }) => text?.toLowerCase() ?? []));
    for (const type of types.filter((each) => !Object.values(TYPE_OF).includes(each)))
      note(
        'warn',
        'notification-type',
        `has a notification of the type "${clip(type)}", which goes to the inbox instead`,
      );
    return { channels: types.length > 0 ? distinct(types.map((type) => (type === 'email' ? type : 'inbox'))) : BOTH };
  },
  write(values, refuse) {
    const channels = values.channels ?? BOTH;
    const known = (Array.isArray(channels) ? channels : []).flatMap((given) => BOTH.filter((each) => each === given));
    if (known.length === 0 || !same(known, channels)) refuse('these "channels"');
    return known.map((channel) => leaf('notification-type', TYPE_OF[channel]));
  },
};

export const NOTIFICATION = [textPart('name', 'name', 'required'), WORDING, CHANNELS, RECIPIENTS];
