// An error carries forward to the steps after it. The server applies the same rule to what is submitted.

// `own` holds each step's label as the person set it, or nothing. The result adds, for each step that
// follows from an error, that error's label and `caused_by`. A step for which `staysOpen(index)` is
// true is left without a label, and the error carries on past it.
export function propagate(own, isError, staysOpen = () => false) {
  let cause = null;
  return own.map((label, index) => {
    if (label) {
      cause = isError(label) ? index : null;
      return { label };
    }
    return cause === null || staysOpen(index) ? {} : { label: own[cause], caused_by: cause };
  });
}
