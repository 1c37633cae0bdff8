import {
  Bot,
  BrainCircuit,
  Boxes,
  Circle,
  Cog,
  Diamond,
  Flag,
  GitFork,
  GitMerge,
  Globe,
  LogIn,
  LogOut,
  Merge,
  Play,
  Plug,
  Reply,
  Search,
  Signpost,
  Sparkles,
  UserCheck,
  Users,
  Wrench,
  Zap,
  CircleHelp,
  type LucideIcon,
} from 'lucide-react';
import { NODE_TYPES, type NodeType } from '#contract/workflows';

export interface NodeLook {
  title: string;
  icon: LucideIcon;
  color: string;
  /** What it does, for the palette. */
  hint: string;
}

const LOOKS: Record<NodeType, [icon: LucideIcon, color: string, hint: string]> = {
  llm: [Sparkles, 'indigo', 'Asks a model, and stores its answer'],
  'ai-decision': [Signpost, 'violet', 'Lets a model choose the way on'],
  'http-request': [Globe, 'blue', 'Calls an address, and stores the body'],
  service: [Cog, 'teal', 'Runs a built-in delegate'],
  agent: [Bot, 'pink', 'Runs another agent, and takes its answer'],
  start: [Play, 'green', 'Where a run begins'],
  end: [Flag, 'gray', 'Where a branch ends'],
  state: [Circle, 'gray', 'Passes on, and may set a status or notify'],
  condition: [Diamond, 'yellow', 'Chooses the way on by an expression'],
  task: [UserCheck, 'orange', 'Waits for a person to decide'],
  fork: [GitFork, 'gray', 'Starts several branches at once'],
  join: [GitMerge, 'gray', 'Goes on when all branches have arrived'],
  'join-xor': [Merge, 'gray', 'Goes on with the first branch, and cancels the others'],
  'ai-agent': [Boxes, 'indigo', 'A deep agent, packaged with its input and output'],
  'deep-agent': [BrainCircuit, 'indigo', 'A model that works with tools and subagents'],
  subagent: [Users, 'violet', 'A helper that a deep agent hands work to'],
  'mcp-server': [Plug, 'teal', 'Gives a deep agent the tools of an MCP server'],
  tool: [Wrench, 'teal', 'Gives a deep agent a built-in tool'],
  search: [Search, 'blue', 'Searches the content that the user may read'],
  'agent-input': [LogIn, 'green', 'The way into a group'],
  'agent-output': [LogOut, 'gray', 'The way out of a group'],
  trigger: [Zap, 'green', 'Where a node graph begins'],
  response: [Reply, 'gray', "Gives a node graph's result"],
};

export const isNodeType = (type: string): type is NodeType => Object.hasOwn(NODE_TYPES, type);

/** A draft may hold a type that does not exist. */
export function lookOf(type: string): NodeLook {
  if (!isNodeType(type)) return { title: type || 'No type', icon: CircleHelp, color: 'red', hint: '' };
  const [icon, color, hint] = LOOKS[type];
  return { title: NODE_TYPES[type].title, icon, color, hint };
}
