/** Starts the prompt of an `input()` that is a question for the agent. That channel needs no server of ours. */
export const PROXY_PROMPT = "\0clai-ask:";

/**
 * The module that runs the agent's code in the kernel. The layer is that code's globals, so its assignments land
 * there. The user's names are served as its builtins, which is where Python looks next from every kind of scope.
 */
const MODULE = `
import ast, builtins, itertools, json, linecache, sys
from IPython import get_ipython
from IPython.display import display

shell = get_ipython()
cells = itertools.count(1)

def user_names():
    return sorted(name for name in shell.user_ns if not name.startswith("_") and name not in shell.user_ns_hidden)

class Below(dict):
    # IPython's exit would end the kernel.
    own = {"exit": sys.exit, "quit": sys.exit}

    def __getitem__(self, name):
        if name in self.own:
            return self.own[name]
        for names in (shell.user_ns, vars(builtins), {"user_names": user_names}):
            if name in names:
                return names[name]
        raise KeyError(name)

layer = {"__name__": "__main__", "__builtins__": Below(vars(builtins))}

def run(source):
    name = "<agent-%d>" % next(cells)
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    try:
        tree = compile(source, name, "exec", ast.PyCF_ONLY_AST)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, name, "exec"), layer)
        value = last and eval(compile(ast.Expression(last.value), name, "eval"), layer)
        if value is not None:
            display(value)
    except BaseException:
        kind, error, trace = sys.exc_info()
        shell.showtraceback((kind, error, trace.tb_next), tb_offset=0)

def promote(name):
    names = sorted(key for key in layer if not key.startswith("__"))
    if name not in names:
        raise NameError("The agent has no variable %s. It has: %s." % (name, ", ".join(names) or "none"))
    shell.user_ns[name] = layer[name]

def ask_agent(question):
    "Ask a read-only sub-agent of clai, and return its answer."
    result = json.loads(input(${JSON.stringify(PROXY_PROMPT)} + str(question)))
    if result["outcome"] != "completed":
        raise RuntimeError("The agent did not answer: " + (result.get("reason") or result["outcome"]))
    return result["reply"]

def bind_proxy():
    shell.user_ns.setdefault("ask_agent", ask_agent)
`;

/** A JSON string is a Python string too. */
const literal = (text: string) => JSON.stringify(text);

/** Leaves no name behind. In a kernel that another clai has joined, the layer that is there stays. */
export const INSTALL = `exec(${literal(`import sys, types
if "_clai" not in sys.modules:
    module = types.ModuleType("_clai")
    exec(${literal(MODULE)}, vars(module))
    sys.modules["_clai"] = module`)}, {})`;

export function layerCall(name: "run" | "promote" | "bind_proxy", ...args: string[]): string {
  return `__import__("_clai").${name}(${args.map(literal).join(", ")})`;
}
