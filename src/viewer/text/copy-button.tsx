import { useState } from 'preact/hooks';
import { Icon } from '../ui/icon.js';
import { asText } from './json.js';

/** `navigator.clipboard` is missing on plain HTTP away from localhost, where many servers run. This works anywhere. */
function copy(text: string): void {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  document.execCommand('copy');
  document.removeEventListener('copy', fill);
}

export function CopyButton({ value, label }: { value: unknown; label: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <button
      type="button"
      class="link copier"
      title={`Copy ${label}`}
      onClick={() => {
        copy(asText(value));
        setCopied(true);
        setTimeout(() => setCopied(false), 1200);
      }}
    >
      <Icon name={copied ? 'check' : 'copy'} label={copied ? 'Copied' : `Copy ${label}`} />
    </button>
  );
}
