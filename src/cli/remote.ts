import { type Command, InvalidArgumentError, Option } from 'commander';
import { PROJECT_NAME } from '../core/project-name.js';

/** The flags of a command that talks to a server. */
export interface RemoteFlags {
  /** The server's base URL, with the path of `--project`, and without a final slash, `/graphql` or `/mcp`. */
  url: string;
  token?: string;
}

/** A project's path is matched first, since a project may be named like an endpoint. */
const ENDPOINT = /(\/p\/[^/]+)?(?:\/(?:graphql|mcp))?\/?$/;

function baseUrl(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text.replace(ENDPOINT, '$1');
  throw new InvalidArgumentError('It must be a URL such as http://127.0.0.1:4000.');
}

function projectName(text: string): string {
  if (PROJECT_NAME.test(text)) return text;
  throw new InvalidArgumentError('It must be the name of a project, such as staging.');
}

/** Adds `--project`, and works it into the command's `--store` or `--url`, so that its action need not know of it. */
export function withProjectOption(command: Command): Command {
  return command
    .addOption(new Option('--project <name>', 'the project, if not the default one').argParser(projectName))
    .hook('preAction', async () => {
      const { project, store, url } = command.opts();
      if (project === undefined) return;
      command.setOptionValue('project', undefined);
      if (store === undefined)
        return void command.setOptionValue('url', `${url.replace(/\/p\/[^/]+$/, '')}/p/${project}`);
      const { storeOfProject } = await import('../server/project-options.js');
      command.setOptionValue('store', storeOfProject(store, project));
    });
}

export function withRemoteOptions(command: Command): Command {
  return withProjectOption(command)
    .addOption(
      new Option('--url <url>', 'the server')
        .env('EVENTAIL_URL')
        .default('http://127.0.0.1:4000')
        .argParser(baseUrl),
    )
    .addOption(new Option('--token <token>', "the server's token").env('EVENTAIL_TOKEN'));
}
