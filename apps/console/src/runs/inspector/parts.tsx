// What the inspector's panels are made of.
import { Anchor } from '@mantine/core';
import { Fragment, useState, type ReactNode } from 'react';
import { getImage } from '#contract/execution';
import type { Json } from '#kernel';
import { urlOf } from '../../api/request';
import { asText } from '../../ui/json';
import classes from './inspector.module.css';

const SHORT = { characters: 600, lines: 12, items: 20 };

export function Frame({ head, children }: { head: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <div className={classes.head}>{head}</div>
      <div className={classes.body} tabIndex={0} role="group" aria-label="Contents">
        {children}
      </div>
    </>
  );
}

export function Part({ title, note, children }: { title?: string; note?: string; children: ReactNode }): ReactNode {
  return (
    <section className={classes.part} aria-label={title}>
      {title && (
        <header>
          <h3>{title}</h3>
          <span className={classes.note}>{note}</span>
        </header>
      )}
      {children}
    </section>
  );
}

export function More({ onClick, children }: { onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <Anchor component="button" type="button" size="xs" ff="text" display="block" w="fit-content" onClick={onClick}>
      {children}
    </Anchor>
  );
}

interface ValueProps {
  name?: ReactNode;
  value: Json | undefined;
  code?: boolean;
  tone?: 'answer' | 'bad';
  /** More of it is shown before it is cut. */
  ample?: boolean;
}

/** Exactly as it was recorded, and so never as Markdown. */
export function Value({ name, value, code = typeof value !== 'string', tone, ample = !!tone }: ValueProps): ReactNode {
  const [whole, setWhole] = useState(false);
  const text = asText(value);
  const lines = text.slice(0, SHORT.characters * (ample ? 4 : 1)).split('\n');
  const beginning = lines.slice(0, SHORT.lines * (ample ? 4 : 1)).join('\n');
  const long = beginning.length < text.length;
  return (
    <div>
      {name && <div className={classes.note}>{name}</div>}
      <div className={classes.text} data-code={code || undefined} data-tone={tone}>
        {long && !whole ? `${beginning}…` : text || <span className={classes.note}>Empty</span>}
        {long && <More onClick={() => setWhole(!whole)}>{whole ? 'Show less' : 'Show all'}</More>}
      </div>
    </div>
  );
}

/** The first few of a list that may be long, or with `latest` the last few. */
export function Few<Item>(props: {
  items: readonly Item[];
  latest?: boolean;
  children: (item: Item) => ReactNode;
}): ReactNode {
  const { items, latest, children } = props;
  const [most, setMost] = useState(SHORT.items);
  const left = Math.max(items.length - most, 0);
  const from = latest ? left : 0;
  const more = left > 0 && (
    <div className={latest ? classes.part : undefined}>
      <More onClick={() => setMost(most * 3)}>
        Show {latest ? 'earlier' : 'more'} ({left.toLocaleString()})
      </More>
    </div>
  );
  return (
    <>
      {latest && more}
      {items.slice(from, from + most).map((item, index) => (
        <Fragment key={from + index}>{children(item)}</Fragment>
      ))}
      {!latest && more}
    </>
  );
}

export function Values({ title, values }: { title: string; values: [string, Json][] }): ReactNode {
  if (values.length === 0) return null;
  return (
    <Part title={title}>
      <Few items={values}>{([name, value]) => <Value name={name} value={value} />}</Few>
    </Part>
  );
}

export function Pictures({ ids }: { ids: string[] }): ReactNode {
  if (ids.length === 0) return null;
  return (
    <Part title="Images">
      <Few items={ids}>
        {(id) => <img className={classes.picture} src={urlOf(getImage, { id })} alt="Made by a model in this run" />}
      </Few>
    </Part>
  );
}
