import { Alert, Button, Fieldset, List, Paper, Stack, TagsInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { Search, Trash2, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation, useNavigate } from 'react-router';
import { deleteBlueprint, getBlueprint, putBlueprint, type BlueprintView } from '#contract/retrieval';
import { useCommand, useRead } from '../../api/hooks';
import { useMay } from '../../api/session';
import { Naming, NAMING_RULES } from '../../forms/naming';
import { useLeaveWarning } from '../../forms/use-leave-warning';
import { useCode } from '../../ui/address';
import { confirm } from '../../ui/confirm';
import { IconButton } from '../../ui/icon-button';
import { Loaded } from '../../ui/loaded';
import { Page } from '../../ui/page';
import { path } from '../../ui/paths';
import { sentence } from '../../ui/words';
import { BLUEPRINTS } from '../places';
import { SaveBar, useSaving } from '../saving';
import { Boosts, EXACT, Filters, type BlueprintValues } from './clause-fields';
import { boostOf, boostRowOf, faultOfBounds, filterOf, rowsOf } from './clauses';
import classes from './blueprint.module.css';

function faultsOf({ title, code, filters, boosts }: BlueprintValues): Record<string, ReactNode> {
  const faults: Record<string, ReactNode> = { title: NAMING_RULES.title(title), code: NAMING_RULES.code(code) };
  for (const [index, { tests }] of filters.entries())
    for (const [place, row] of tests.entries()) {
      const at = `filters.${index}.tests.${place}`;
      if (!row.field.trim()) faults[`${at}.field`] = 'Name a field';
      faults[`${at}.bounds.gte`] = faultOfBounds(row) ?? null;
    }
  for (const [index, { field, weight }] of boosts.entries()) {
    if (!field.trim()) faults[`boosts.${index}.field`] = 'Name a field';
    if (!(Number(weight) >= 0.001 && Number(weight) <= 1000)) faults[`boosts.${index}.weight`] = '0.001 to 1000';
  }
  return faults;
}

function ImportWarnings(): ReactNode {
  const warnings = (useLocation().state as { warnings?: string[] } | null)?.warnings ?? [];
  if (warnings.length === 0) return null;
  return (
    <Alert
      color="yellow"
      icon={<TriangleAlert />}
      title="The import left out or changed some parts"
      style={{ overflowWrap: 'anywhere' }}
    >
      <List size="sm">
        {warnings.map((warning, index) => (
          <List.Item key={index}>{sentence(warning)}</List.Item>
        ))}
      </List>
    </Alert>
  );
}

function Actions({
  blueprint: { code, title, version },
  unsaved,
}: {
  blueprint: BlueprintView;
  unsaved: boolean;
}): ReactNode {
  const navigate = useNavigate();
  const remove = useCommand(deleteBlueprint, { done: 'Blueprint deleted', onSuccess: () => navigate(BLUEPRINTS.to) });
  const askToDelete = (): void =>
    confirm({
      title: 'Delete this blueprint?',
      text: `Searches and workflow nodes that name “${title}” will fail.`,
      action: 'Delete blueprint',
      onConfirm: () => remove.mutate({ code, ifMatch: String(version) }),
    });
  return (
    <>
      {unsaved ? (
        <Button variant="default" leftSection={<Search />} disabled>
          Save to try it
        </Button>
      ) : (
        <Button component={Link} to={path`/search?blueprint=${code}`} variant="default" leftSection={<Search />}>
          Try it in search
        </Button>
      )}
      {useMay()(deleteBlueprint) && (
        <IconButton label="Delete" icon={Trash2} variant="default" size={36} onClick={askToDelete} />
      )}
    </>
  );
}

export function BlueprintForm({ blueprint }: { blueprint?: BlueprintView }): ReactNode {
  const navigate = useNavigate();
  const readOnly = !useMay()(putBlueprint);
  const form = useForm<BlueprintValues>({
    initialValues: {
      title: blueprint?.title ?? '',
      code: blueprint?.code ?? '',
      types: blueprint?.types ?? [],
      filters: blueprint?.filters.map((filter) => ({ tests: rowsOf(filter) })) ?? [],
      boosts: blueprint?.boosts.map(boostRowOf) ?? [],
    },
    validate: faultsOf,
  });
  useLeaveWarning(form);
  const saving = useSaving(form, blueprint?.version, ['title', 'code', 'types']);
  const save = useCommand(putBlueprint, {
    done: 'Blueprint saved',
    onError: saving.onError,
    onSuccess: ({ code, version }) => {
      saving.onSaved(version);
      form.resetDirty();
      return navigate(path`/content/blueprints/${code}`, { replace: true });
    },
  });
  const submit = form.onSubmit(({ filters, boosts, ...rest }) =>
    save.mutate({
      ...rest,
      filters: filters.flatMap(({ tests }) => filterOf(tests)),
      boosts: boosts.map(boostOf),
      ifMatch: saving.ifMatch(),
    }),
  );
  const actions = blueprint && <Actions blueprint={blueprint} unsaved={form.isDirty()} />;
  return (
    <Page title={blueprint?.title ?? 'New blueprint'} back={BLUEPRINTS} actions={actions} width="narrow">
      <ImportWarnings />
      <form onSubmit={submit}>
        <Fieldset variant="unstyled" m={0} className={classes.form} disabled={readOnly}>
          <Stack>
            <Paper withBorder p="lg">
              <Stack>
                <Naming title={form.getInputProps('title')} code={form.getInputProps('code')} creating={!blueprint} />
                <TagsInput
                  label="Types"
                  description="Only documents of these types are found. With none, all are"
                  placeholder="A type, then Enter"
                  {...EXACT}
                  {...form.getInputProps('types')}
                />
              </Stack>
            </Paper>
            <Filters {...{ form, readOnly }} />
            <Boosts {...{ form, readOnly }} />
            {!readOnly && <SaveBar saving={saving} pending={save.isPending} label="Save blueprint" />}
          </Stack>
        </Fieldset>
      </form>
    </Page>
  );
}

export function BlueprintPage(): ReactNode {
  const code = useCode();
  const blueprint = useRead(getBlueprint, { code }, { gcTime: 0 });
  if (blueprint.data) return <BlueprintForm key={code} blueprint={blueprint.data} />;
  return (
    <Page title="Blueprint" back={BLUEPRINTS} width="narrow">
      <Loaded query={blueprint}>{() => null}</Loaded>
    </Page>
  );
}
