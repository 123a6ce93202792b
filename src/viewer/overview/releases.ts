import { compareVersions, validate } from 'compare-versions';

/** A commit's hash may be all digits, so a version has a dot or a `v`. */
const isVersion = (name: string) => validate(name) && /^v\d|^\d+\./i.test(name);
const withoutSuffix = (version: string) => version.replace(/[-+].*/, '');

/**
 * The two highest of some releases, the lower first. A pre-release counts until its release is there.
 * If they are not versions, such as commits' hashes, the two that ran last are taken.
 *
 * @param latestFirst In the order of their latest runs, as far as that is known.
 */
export function highestTwo(latestFirst: string[]): string[] {
  const versions = latestFirst.filter(isVersion).sort(compareVersions);
  const isSuperseded = (version: string) =>
    version !== withoutSuffix(version) && versions.includes(withoutSuffix(version));
  const ranked = [versions.filter((version) => !isSuperseded(version)), versions].find(
    ({ length }) => length > 1,
  );
  return ranked?.slice(-2) ?? latestFirst.slice(0, 2).reverse();
}
