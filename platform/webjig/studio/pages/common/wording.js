// The server's messages are written for the command line. This says the same in the studio's terms.

const ON_HOME = "on the Home screen";
const REWORDINGS = [
  [/run `webjig secret set \w+`/g, `add it under Secrets ${ON_HOME}`],
  [/--param (\w+)=VALUE/g, "a value for the parameter $1"],
  [/pass --allow-address (\S+)/g, "add $1 to the server's setting allow_addresses"],
  [/store one with `webjig template add FILE`/g, "make one on the Author screen"],
  [/store it with `webjig model add`, or name its plug-in with --plugin/g, "add it on the Templates screen"],
  [/store it with `webjig lookup add`/g, "it is not among the stored lookup tables"],
  [/see `webjig template list`/g, "see the Templates screen"],
  [/see `webjig status`(, or join it with `webjig worker`)?/g, "see the Runs screen"],
  [/`webjig crawl` takes up/g, "Crawl takes up"],
  [/`(webjig )?crawl --watch`/g, "a schedule"],
  [/`webjig crawl --archive`/g, "a crawl that archives its pages"],
  [/`crawl --fresh`|--fresh/g, "“Begin anew”"],
  [/, or pass --seeds FILE/g, ""],
  [/`webjig solr init URL`/g, `“Set up the core” ${ON_HOME}`],
  [/run `webjig sink add URL --gone mark` first/g, `add the sink again ${ON_HOME}, and have them marked`],
  [/`webjig (sink|notify|schedule) list`/g, "the Home screen"],
  [/run: webjig deliver URL --all/g, `remove its sink ${ON_HOME} and add it again`],
  [/ To keep them and their history: webjig template carry-over.*/g, ""],
  [/needs --frontier/g, "needs the server's setting frontier to be"],
  [/`webjig why URL`/g, "“Why this URL?”"],
  [/`webjig template repair \S+`/g, "“Find a repair”"],
  [/(run )?`webjig health --accept \S+`/g, "press “Accept the change”"],
  [/choose a --model or a --template/g, "narrow the search to one template"],
  [/either --every 6h or --cron '(.*?)'/g, "either an interval such as 6h or a cron line such as $1"],
  [/give (one item's|its) values with --example FIELD=VALUE/g, "click $1 values"],
  [/; --no-rows gives one a page/g, ""],
  [/crawl with --concurrency (\d+)/g, "set the server's concurrency to $1"],
  [/(?<=^|\s)--(delay|timezone|cron|every)\b/g, "$1"],
];

export const reworded = (text) =>
  REWORDINGS.reduce((result, [pattern, words]) => result.replace(pattern, words), text);
