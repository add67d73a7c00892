import { command, EXIT, JSON_OPTION } from "../command.js";
import { loadProject, PROJECT_OPTIONS, requireConfig } from "../project.js";
import { checkSources } from "../rules.js";
import { note, print, printJson, table } from "../terminal.js";

export const check = command({
  operands: "",
  summary: "Check the configuration and secrets by the Worker's own rules",
  details: `Secrets come from the environment and .dev.vars. Those stored at Cloudflare cannot be read
back: \`hooksill status\` checks them after a deploy. It exits with 1 if there is a mistake.`,
  options: { ...PROJECT_OPTIONS, ...JSON_OPTION },
  async run(_, values) {
    const project = await loadProject(values);
    requireConfig(project);
    const sources = checkSources(project.vars, project.bindings);
    if (values.json)
      printJson({ sources: sources.map(({ source, mistake }) => ({ source, mistake })) });
    else if (sources.length === 0) print("There are no sources. Add [vars.SOURCES.<name>].");
    else print(table(sources.map(({ source, mistake }) => [source, mistake ?? "ok"])));

    if (sources.some(({ isSecretUnset }) => isSecretUnset)) {
      note(`For development, \`hooksill secrets\` adds missing secrets to ${project.secretsPath}.`);
      note("It cannot make up a feed's API key or a header's secret: add those there yourself.");
    }
    return sources.length > 0 && sources.every(({ mistake }) => !mistake) ? EXIT.ok : EXIT.failed;
  },
});
