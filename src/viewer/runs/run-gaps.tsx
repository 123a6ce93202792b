import { plural } from '../ui/format.js';
import { Icon } from '../ui/icon.js';

/** What the run's figures leave out. */
export function RunGaps({ unpriced, libraries }: { unpriced: number; libraries: string[] }) {
  const sentences = [
    unpriced > 0 && `Cost leaves out ${plural(unpriced, 'model call')} with no usage or no price.`,
    libraries.length > 0 &&
      `No model call or tool was recognised in the spans of ${libraries.join(', ')}, so any tokens in them are not counted.`,
  ].filter(Boolean);
  if (sentences.length === 0) return null;
  return (
    <p class="notice omission">
      <Icon name="warning" label="Left out" />
      {sentences.join(' ')}
    </p>
  );
}
