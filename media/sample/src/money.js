// Amounts are whole cents everywhere. Only this file turns them into text and back.

/** "12.50" or "$1,200" to cents. */
function parse(text) {
  const match = /^(-?)\$?(\d[\d,]*)(?:\.(\d{1,2}))?$/.exec(text.trim());
  if (!match) throw new RangeError(`Not an amount: ${text}`);
  const [, sign, dollars, cents = ""] = match;
  const amount = Number(dollars.replaceAll(",", "")) * 100 + Number(cents.padEnd(2, "0"));
  return sign ? -amount : amount;
}

function format(cents) {
  const dollars = Math.trunc(Math.abs(cents) / 100).toLocaleString("en-US");
  const rest = String(Math.abs(cents) % 100).padStart(2, "0");
  return `${cents < 0 ? "-" : ""}$${dollars}.${rest}`;
}

function sum(amounts) {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** Never gives -0, which would print as "-$0.00" in other systems. */
function negate(cents) {
  return 0 - cents;
}

/** A rate in basis points (725 is 7.25%). Halves round away from zero. */
function applyRate(cents, basisPoints) {
  const amount = Math.round((Math.abs(cents) * basisPoints) / 10000);
  return cents < 0 ? negate(amount) : amount;
}

/** Splits an amount in proportion to the weights. */
function allocate(cents, weights) {
  const total = sum(weights);
  if (total === 0) return weights.map(() => 0);
  return weights.map((weight) => Math.round((cents * weight) / total));
}

module.exports = { parse, format, sum, negate, applyRate, allocate };
