import { styleText } from 'node:util';
import { printable } from './terminal.js';

export type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'magenta';

/** Colour on a terminal only, and not there either if NO_COLOR is set. */
export function paint(colour: Colour, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;
}

/** A text cut to about `length` characters, and never inside one. */
export function cut(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** A user's text on one line, cut to about `length` characters. */
export function excerpt(text: string, length: number): string {
  return printable(cut(text, length));
}

/** Writes lines at the pace of whoever reads them. A reader that leaves, as `head` does, ends the command. */
export function lineWriter(): (line: string) => Promise<unknown> | undefined {
  const { stdout } = process;
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') console.error(`eventail: Cannot write the output (${error.code}).`);
    process.exit(error.code === 'EPIPE' ? 0 : 1);
  });
  return (line) =>
    stdout.write(`${line}\n`) ? undefined : new Promise((resolve) => stdout.once('drain', resolve));
}
