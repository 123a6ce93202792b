// What the simulated agents say. Nothing here is real.

export interface ToolStep {
  name: string;
  arguments: Record<string, unknown>;
  result: unknown;
}

export interface Exchange {
  question: string;
  reasoning: string;
  tools: ToolStep[];
  /** A part of the work that goes to a delegate. */
  research?: Exchange;
  answer: string;
}

export const USERS = ['ada', 'grace', 'linus', 'margaret'];

/** The newer release is on trial beside the older: cheaper and quicker, but more often wrong. */
export const RELEASES = [
  { release: '1.4.0', model: 'gpt-4o', pace: 1, trouble: 0.05 },
  { release: '1.5.0', model: 'gpt-4o-mini', pace: 0.7, trouble: 0.14 },
] as const;

export const INSTRUCTIONS = `You are the assistant of a simulated software company.

## Rules
- Look facts up with your tools, and **never guess** a figure.
- Hand long reading to \`demo-researcher\`.
- Answer in Markdown, and keep it short.`;

const tool = (name: string, args: ToolStep['arguments'], result: unknown) => ({
  name,
  arguments: args,
  result,
});

export const CONVERSATIONS: Exchange[][] = [
  [
    {
      question: 'Why did the nightly build fail?',
      reasoning: 'I need the log of the last build, and what changed before it.',
      tools: [
        tool(
          'read_file',
          { path: 'ci/nightly.log', lines: 40 },
          'FAIL export.test.ts: expected 3 rows, got 2',
        ),
        tool('search_commits', { since: 'yesterday' }, [
          { id: '4f2a9c1', title: 'Skip empty rows in exports' },
        ]),
      ],
      answer:
        'One test failed: `export.test.ts` expects **3 rows** and got 2.\n\nCommit `4f2a9c1` now skips empty rows, and the test still counts one. The code is right, so the test needs updating.',
    },
    {
      question: 'Show me the fix',
      reasoning: 'I should read the test before I change it.',
      tools: [tool('read_file', { path: 'test/export.test.ts' }, 'expect(rows).toHaveLength(3);')],
      answer:
        'Change the expected count:\n\n```ts\nexpect(rows).toHaveLength(2);\n```\n\nThen run the build again.',
    },
  ],
  [
    {
      question: 'Compare the two hosting offers',
      reasoning: 'The prices are in the database. The contracts are long, so the researcher reads them.',
      tools: [
        tool(
          'query_database',
          { sql: 'SELECT name, monthly FROM offers' },
          {
            rows: [
              { name: 'North', monthly: 1200 },
              { name: 'South', monthly: 950 },
            ],
          },
        ),
      ],
      research: {
        question: 'Find the uptime that each contract promises',
        reasoning: 'Both contracts should have a section on service levels.',
        tools: [tool('search_docs', { query: 'uptime', limit: 2 }, ['North: 99.95%', 'South: 99.5%'])],
        answer: 'North promises 99.95%, and South 99.5%.',
      },
      answer:
        '| Offer | Monthly | Uptime |\n|---|---|---|\n| North | 1,200 | 99.95% |\n| South | 950 | 99.5% |\n\n**South** is cheaper, but allows ten times the downtime.',
    },
    {
      question: 'What would an hour of downtime cost us?',
      reasoning: 'Revenue per hour is a fair first estimate.',
      tools: [tool('query_database', { sql: 'SELECT avg(revenue) FROM hours' }, { rows: [{ avg: 410 }] })],
      answer:
        'About **410** an hour. South allows three more hours a month, which outweighs the 250 that it saves.',
    },
  ],
  [
    {
      question: 'Which customers asked about exports this week?',
      reasoning: 'Support tickets will tell.',
      tools: [
        tool('search_docs', { query: 'export', in: 'tickets', days: 7 }, { hits: 3, topics: ['CSV', 'PDF'] }),
      ],
      answer:
        'Three did:\n\n1. Two want **CSV** exports on a schedule.\n2. One finds the PDF export too slow.',
    },
    {
      question: 'Draft a reply to the last one',
      reasoning: 'The reply should name a date, so I check the plan.',
      tools: [tool('read_file', { path: 'docs/roadmap.md' }, 'March: faster PDF exports')],
      answer:
        '> Thank you for telling us. Faster PDF exports are planned for March, and we will write when they ship.',
    },
    {
      question: 'Make it shorter',
      reasoning: 'No tool is needed for this.',
      tools: [],
      answer: '> Thanks! Faster PDF exports are coming in March.',
    },
  ],
];
