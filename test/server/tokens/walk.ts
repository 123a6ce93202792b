import {
  buildClientSchema,
  getIntrospectionQuery,
  getNamedType,
  isEnumType,
  isInputObjectType,
  isLeafType,
  isNonNullType,
  isUnionType,
} from 'graphql';

// Writes documents from a server's introspection, so that a field, argument or filter that is added later is asked about too.

export async function schemaOf(app) {
  return buildClientSchema(await app.query(getIntrospectionQuery()));
}

const isRequired = (arg) => isNonNullType(arg.type) && arg.defaultValue === undefined;
const LABEL = (text) => [`{ user: ${text} }`, `{ tag: ${text} }`];

/** Literals of an input type, one key of an object at a time. `texts` fill whatever takes a text. */
function literalsOf(declared, texts) {
  const type = getNamedType(declared);
  if (isEnumType(type)) return type.getValues().map(({ name }) => name);
  if (isInputObjectType(type)) {
    const fields = Object.values(type.getFields());
    return fields.flatMap((field) => {
      const others = fields.filter((each) => each !== field && isRequired(each));
      const needed = others.map((each) => `${each.name}: ${literalsOf(each.type, texts)[0]} `).join('');
      return literalsOf(field.type, texts).map((value) => `{ ${needed}${field.name}: ${value} }`);
    });
  }
  const quoted = texts.map((text) => JSON.stringify(text));
  const literals = {
    Boolean: ['true', 'false'],
    Int: ['2'],
    Float: ['0.001'],
    DateTime: ['"2026-01-01T00:00:00Z"'],
    Cursor: [],
    Labels: quoted.flatMap(LABEL),
    JSON: quoted.flatMap(LABEL),
  };
  return literals[type.name] ?? quoted;
}

/** The ways to call a field: with each value of each required argument, and with each of one optional argument. */
export function callsOf(field, texts, optional = true) {
  const required = field.args.filter(isRequired);
  const call = (args) => (args.length > 0 ? `${field.name}(${args.join(', ')})` : field.name);
  const fill = (but) =>
    required.filter((arg) => arg !== but).map((arg) => `${arg.name}: ${literalsOf(arg.type, texts)[0]}`);
  const varied = (optional ? field.args : required).flatMap((arg) =>
    literalsOf(arg.type, texts).map((value) => call([...fill(arg), `${arg.name}: ${value}`])),
  );
  return [...new Set([call(fill()), ...varied])];
}

/** Documents for all that a token may select. What it may not is found by asking, and listed in `refused`. */
export class Walk {
  refused = new Set();

  constructor(schema) {
    this.schema = schema;
  }

  /** Asks for each field by a shortest path. The allow-list refuses before anything runs, so no data is needed. */
  static async for(holder, schema) {
    const walk = new Walk(schema);
    const paths = new Map([[schema.getQueryType(), (inner) => `{ ${inner} }`]]);
    for (const [type, wrap] of paths) {
      if (isUnionType(type)) {
        for (const member of type.getTypes())
          if (!paths.has(member)) paths.set(member, (inner) => wrap(`... on ${member.name} { ${inner} }`));
        continue;
      }
      const ask = (field) =>
        `${callsOf(field, ['x'], false)[0]} ${isLeafType(getNamedType(field.type)) ? '' : '{ __typename }'}`;
      let fields = Object.values(type.getFields());
      for (;;) {
        const { errors } = await holder.post(wrap(`__typename ${fields.map(ask).join(' ')}`));
        if (errors?.[0].extensions.code !== 'FORBIDDEN') break;
        const [name] = /\w+\.\w+/.exec(errors[0].message);
        if (walk.refused.has(name)) throw new Error(errors[0].message);
        walk.refused.add(name);
        fields = fields.filter((field) => `${type.name}.${field.name}` !== name);
      }
      for (const field of fields) {
        const below = getNamedType(field.type);
        const call = callsOf(field, ['x'], false)[0];
        if (!isLeafType(below) && !paths.has(below))
          paths.set(below, (inner) => wrap(`${call} { ${inner} }`));
      }
    }
    return walk;
  }

  fieldsOf(type) {
    return Object.values(type.getFields()).filter(({ name }) => !this.refused.has(`${type.name}.${name}`));
  }

  /** All of a type that leads to no other event, run, span or thread. A connection's nodes are given so too. */
  own(declared, around = []) {
    const type = getNamedType(declared);
    if (isLeafType(type)) return '';
    if (isUnionType(type))
      return `{ __typename ${type
        .getTypes()
        .map((member) => `... on ${member.name} ${this.own(member, around)}`)
        .join(' ')} }`;
    const isNode = ({ name }) => ['Event', 'Run', 'Span', 'Thread'].includes(name);
    const inNode = [...around, type].some(isNode);
    const fields = this.fieldsOf(type).filter((field) => {
      const below = getNamedType(field.type);
      if (field.name === 'node' || field.args.some(isRequired)) return false;
      if (below.name === 'EventPayload' && around.length > 0) return false;
      return !inNode || !(isNode(below) || below.name.endsWith('Connection'));
    });
    return `{ __typename ${fields.map((field) => `${field.name} ${this.own(field.type, [...around, type])}`).join(' ')} }`;
  }

  /** Every call of every root field, and every call of every link from each event, run, span and thread. */
  queries(texts) {
    const each = (type) =>
      this.fieldsOf(type).flatMap((field) => {
        if (field.args.length === 0 && isLeafType(getNamedType(field.type)) && type.name !== 'Query')
          return [];
        const whole = this.own(field.type, field.name === 'payload' ? [] : [this.schema.getQueryType()]);
        // A filter or an order shows in which nodes there are.
        const isList = getNamedType(field.type).name.endsWith('Connection');
        const brief = '{ totalCount pageInfo { hasNextPage } edges { cursor node { id } } }';
        return callsOf(field, texts).map((call, index) => `${call} ${isList && index > 0 ? brief : whole}`);
      });
    const links = ['Event', 'Run', 'Span', 'Thread'].flatMap((name) =>
      each(this.schema.getType(name)).map((link) => `${name.toLowerCase()}s { nodes { ${link} } }`),
    );
    return [...each(this.schema.getQueryType()), ...links].map((selection) => `{ ${selection} }`);
  }

  /** Every mutation, for each of some runs: its first argument that takes an id gets the run's, and the others vary. */
  mutations(runIds, texts) {
    return Object.values(this.schema.getMutationType().getFields()).flatMap((field) =>
      runIds.flatMap((runId) => {
        const calls = callsOf(field, texts).map((call) =>
          call.replace(/\b(id|runId): "[^"]*"/, `$1: "${runId}"`),
        );
        return [...new Set(calls)].map((call) => `mutation { ${call} ${this.own(field.type)} }`);
      }),
    );
  }

  subscriptions(texts) {
    return this.fieldsOf(this.schema.getSubscriptionType()).flatMap((field) =>
      callsOf(field, texts).map((call) => `subscription { ${call} ${this.own(field.type)} }`),
    );
  }
}
