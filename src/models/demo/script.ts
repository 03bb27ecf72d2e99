export const DEMO_TASK =
  "A customer's order was charged one cent more than its invoice lines add up to, and `npm test` fails. Find the cause and fix it.";
