// The browser's "localStorage" and "sessionStorage". It may refuse them to a file, and anything may lie there.

const STORED_FORMAT = 1;

/** Return the object that `writeStored` put under a key, or null. */
export function readStored(storage, key) {
  try {
    const stored = JSON.parse(window[storage].getItem(key));
    return stored?.format === STORED_FORMAT ? stored : null;
  } catch {
    return null;
  }
}

/** Store an object, and return whether that worked. */
export function writeStored(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify({ ...value, format: STORED_FORMAT }));
    return true;
  } catch {
    return false;
  }
}
