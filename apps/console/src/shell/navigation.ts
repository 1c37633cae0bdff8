import {
  Bot,
  Building2,
  ChartColumn,
  Database,
  FileText,
  History,
  Inbox,
  MessageSquare,
  ScrollText,
  Search,
  Settings,
  SlidersHorizontal,
  Workflow,
  type LucideIcon,
} from 'lucide-react';
import type { Permission } from '#kernel';

export interface Destination {
  to: string;
  label: string;
  icon: LucideIcon;
  permission?: Permission;
}

export interface Heading {
  title?: string;
  items: Destination[];
}

export const TENANT_NAVIGATION: Heading[] = [
  {
    items: [
      { to: '/chat', label: 'Chat', icon: MessageSquare, permission: 'chats:read' },
      { to: '/tasks', label: 'Tasks', icon: Inbox, permission: 'tasks:read' },
      { to: '/search', label: 'Search', icon: Search, permission: 'search' },
      { to: '/runs', label: 'Runs', icon: History, permission: 'runs:read' },
    ],
  },
  {
    title: 'Build',
    items: [
      { to: '/agents', label: 'Agents', icon: Bot, permission: 'workflows:read' },
      { to: '/workflows', label: 'Workflows', icon: Workflow, permission: 'workflows:read' },
    ],
  },
  {
    title: 'Content',
    items: [
      { to: '/content/documents', label: 'Documents', icon: FileText, permission: 'documents:read' },
      { to: '/content/data-sources', label: 'Data sources', icon: Database, permission: 'search-settings:read' },
      { to: '/content/blueprints', label: 'Blueprints', icon: SlidersHorizontal, permission: 'search-settings:read' },
    ],
  },
  {
    title: 'Administration',
    items: [
      { to: '/admin/usage', label: 'Usage', icon: ChartColumn, permission: 'usage:read' },
      { to: '/admin/audit-log', label: 'Audit log', icon: ScrollText, permission: 'audit:read' },
      { to: '/admin/settings', label: 'Settings', icon: Settings, permission: 'secrets:read' },
    ],
  },
];

export const OPERATOR_NAVIGATION: Heading[] = [
  {
    items: [
      { to: '/operator/tenants', label: 'Tenants', icon: Building2 },
      { to: '/operator/usage', label: 'Usage', icon: ChartColumn },
      { to: '/operator/parked-messages', label: 'Parked messages', icon: Inbox },
    ],
  },
];
