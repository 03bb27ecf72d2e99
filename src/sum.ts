export function sum(numbers: readonly number[]): number {
  return sumBy(numbers, (number) => number);
}

export function sumBy<Item>(items: readonly Item[], measure: (item: Item) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}
