// What this app adds to Eventail's schema. `eventail schema --config schema.ts` reads these two exports.

import type { Extend } from 'eventail';
import { z } from 'zod';

export const events = {
  refund_requested: z.object({ order_id: z.string(), reason: z.string() }),
  refund_issued: z.object({ order_id: z.string(), cents: z.int() }),
};

export const extend: Extend = (builder, { Run }) => {
  builder.objectField(Run, 'ticketUrl', (t) =>
    t.string({
      description: "The run's page in the help desk.",
      // Without this, customers could not read the field.
      extensions: { scopedTokensNeed: [] },
      resolve: (run) => `https://help.example/tickets/${run.id}`,
    }),
  );
};
