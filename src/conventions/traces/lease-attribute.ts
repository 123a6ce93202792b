/** The attribute in which a span names the lease that holds its run. Adapters import this file. */
export const LEASE_ATTRIBUTE = 'eventail.lease_id';
