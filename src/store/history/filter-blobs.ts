import type { Blob } from '../../log/log.js';
import { fromPlainBlob, newId, toPlainBlob } from './blob.js';
import { FILTER_VERSION } from './text-filter.js';

// The version is part of a filter's checksum. So a release takes a filter of any other version for a damaged one,
// which rules nothing out. The filters of version 1 have the checksum of any plain blob.

const KIND = `filter ${FILTER_VERSION}`;

export const toFilterBlob = (filter: Buffer): Blob => toPlainBlob(filter, newId('part'), KIND);

export const fromFilterBlob = (id: number, bytes: Buffer | null | undefined) =>
  fromPlainBlob(id, bytes, KIND);
