// Putting together what two tabs made of the same edits.

export const isEqual = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * Return {edits, isContested}: `base` with the changes of both `own` and `theirs`. A clip, a word or a speaker that the
 * two changed differently is contested, and is then as in `own` if `keepOwn`, and else as in `theirs`.
 */
export function merged(base, own, theirs, keepOwn = false) {
  let isContested = false;

  function mergedItems(itemsOf, keyOf) {
    const [before, ours, others] = [base, own, theirs].map(
      (edits) => new Map(itemsOf(edits).map((item) => [keyOf(item), item])),
    );
    const chosen = [...new Set([...others.keys(), ...ours.keys()])].map((key) => {
      const [was, mine, other] = [before, ours, others].map((items) => items.get(key));
      if (isEqual(mine, was) || isEqual(mine, other)) return other;
      if (isEqual(other, was)) return mine;
      isContested = true;
      return keepOwn ? mine : other;
    });
    return chosen.filter(Boolean);
  }

  const edits = {
    clips: mergedItems(
      ({ clips }) => clips,
      ({ id }) => id,
    ),
    corrections: mergedItems(
      ({ corrections }) => corrections,
      ({ start, end }) => `${start} ${end}`,
    ),
    speakers: Object.fromEntries(
      mergedItems(
        ({ speakers }) => Object.entries(speakers),
        ([label]) => label,
      ),
    ),
  };
  return { edits, isContested };
}
