// The conversation of test/support/two-turns.ts, as the recorders play it.

export const INSTRUCTIONS = 'SECRET SYSTEM PROMPT v2';
export const BOOKER_INSTRUCTIONS = 'You book trains.';
export const QUESTIONS = ['Plan a day in Porto.', 'Book me a train there.'];
export const MODEL = 'gpt-4o-mini';

export const TOOLS = {
  get_weather: async ({ city }) => ({ city, celsius: 21 }),
  list_museums: async () => {
    throw new Error('Museum API timed out after 3000 ms');
  },
  timetable: async () => '09:39',
};
