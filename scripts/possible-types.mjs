// A codegen plugin: the members of each union, which Apollo Client's cache needs to match fragments.
export function plugin(schema) {
  const unions = Object.values(schema.getTypeMap()).filter((type) => 'getTypes' in type);
  const members = unions.map((union) => [union.name, union.getTypes().map((type) => type.name)]);
  return `${JSON.stringify(Object.fromEntries(members), null, 2)}\n`;
}
