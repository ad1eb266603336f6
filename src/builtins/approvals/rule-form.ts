/** A rule's kind and its pattern. Apart from the matching, which start-up does not need. */
export const RULE_FORM = /^(exec|read|write|network|tool)\((.*\S.*)\)$/s;

export const RULE_HELP =
  "a rule is exec(…), read(…), write(…), network(…) or tool(…) round a pattern, as in exec(npm test*)";
