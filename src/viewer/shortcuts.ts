const MOVES = ['ArrowDown', 'ArrowUp', 'j', 'k'];

/** The keys that work anywhere. An element takes a key by naming it in `aria-keyshortcuts`. */
export function listenForShortcuts(): void {
  addEventListener('keydown', (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (document.querySelector('dialog[open]')) return;
    if (target instanceof HTMLElement && target.matches('select, input:not([type=checkbox])')) {
      if (key === 'Escape') target.blur();
      return;
    }
    const owner = [...document.querySelectorAll<HTMLElement>('[aria-keyshortcuts]')].find(
      (element) => element.getAttribute('aria-keyshortcuts') === key,
    );
    if (owner) {
      event.preventDefault();
      if (owner instanceof HTMLInputElement) owner.focus();
      else owner.click();
    } else if (MOVES.includes(key) && !(target as Element).closest('.list, .scrolls')) {
      // With no list in focus, moving means the innermost one.
      const list = [...document.querySelectorAll<HTMLElement>('.list')].at(-1);
      list?.focus();
      if (list?.dispatchEvent(new KeyboardEvent('keydown', { key, cancelable: true })) === false)
        event.preventDefault();
    }
  });
}
