// Compares parts of documents. An absent field equals a null one, since the server fills those in.

export function same(one, other) {
  if (one === other || (one == null && other == null)) return true;
  if (!isContainer(one) || !isContainer(other)) return false;
  if (Array.isArray(one) && one.length !== other.length) return false;
  return keysOf(one, other).every((key) => same(one[key], other[key]));
}

export function isContainer(value) {
  return typeof value === "object" && value !== null;
}

export function keysOf(...objects) {
  return [...new Set(objects.flatMap(Object.keys))];
}

export function distinct(items) {
  return items.filter((item, index) => items.findIndex((other) => same(item, other)) === index);
}
