import { type Command, InvalidArgumentError, Option } from 'commander';

/** The flags of a command that talks to a server. */
export interface RemoteFlags {
  /** The server's base URL, without a final slash or `/graphql`. */
  url: string;
  token?: string;
}

function baseUrl(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text.replace(/(?:\/graphql)?\/?$/, '');
  throw new InvalidArgumentError('It must be a URL such as http://127.0.0.1:4000.');
}

export function withRemoteOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--url <url>', 'the server')
        .env('EVENTAIL_URL')
        .default('http://127.0.0.1:4000')
        .argParser(baseUrl),
    )
    .addOption(new Option('--token <token>', "the server's token").env('EVENTAIL_TOKEN'));
}
