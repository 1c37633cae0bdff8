import { Component, memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { OutsideLink } from '../ui/outside-link';
import classes from './chat.module.css';

/** Parsing more than this would hold the page up. */
const LONGEST = 100_000;

const PLUGINS = [remarkGfm];
const COMPONENTS: Components = {
  ...Object.fromEntries(['h1', 'h3', 'h4', 'h5', 'h6'].map((heading) => [heading, 'h2'])),
  a: ({ href, children }) => <OutsideLink url={href}>{children}</OutsideLink>,
  // Loading an address that a model wrote could carry off what the model has read, with no click.
  img: ({ src, alt }) => <OutsideLink url={src}>{alt ? `Image: ${alt}` : 'Image'}</OutsideLink>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
};

const plain = (text: string): ReactNode => <div style={{ whiteSpace: 'pre-wrap' }}>{text}</div>;

/** Markdown that is nested deeply enough overflows the stack. */
class OrPlain extends Component<{ text: string; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    return this.state.failed || this.props.text.length > LONGEST ? plain(this.props.text) : this.props.children;
  }
}

/** A model's text. HTML in it stays text, and it loads nothing. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className={classes.markdown}>
      <OrPlain text={text}>
        <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </ReactMarkdown>
      </OrPlain>
    </div>
  );
});
