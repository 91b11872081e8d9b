// @ts-check
// Preloaded into a scanned Node server. A rate limiter whose sleep is cut short looks
// at the clock and sleeps for the rest, so for such a sleep the clock is put forward.
"use strict";

let ahead = 0;
let last = { due: 0, delay: 0 };
for (const clock of [Date, performance]) {
  const now = clock.now.bind(clock);
  clock.now = () => now() + ahead;
}

/** Is told of each sleep that is cut short. @param {{due: number, delay: number}} sleep */
exports.skipped = ({ due, delay }) => {
  const resumesLast = delay < last.delay && Math.abs(due - last.due) <= 5;
  if (resumesLast) ahead += Math.max(Math.ceil(due - Date.now()), 0);
  last = { due, delay };
};
