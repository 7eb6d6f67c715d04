// The browser's storage, which may be full, or forbidden inside another site's frame.

function shelf(kind) {
  return {
    get(name) {
      try {
        return JSON.parse(window[kind].getItem(`stepnote.${name}`));
      } catch {
        return null;
      }
    },
    /** Null removes it. Returns whether that worked. */
    set(name, value) {
      try {
        if (value === null) window[kind].removeItem(`stepnote.${name}`);
        else window[kind].setItem(`stepnote.${name}`, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const thisTab = shelf("sessionStorage");
export const thisBrowser = shelf("localStorage");
