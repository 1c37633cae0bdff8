import { NumberInput, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { getPrices, putPrices, type Price, type Prices as PriceLists } from '#contract/execution';
import { FormDialog, type Editing, type Numeric } from '../../forms/form-dialog';
import { RowsInput } from '../../forms/rows-input';
import { Setting } from '../../forms/setting';
import { Facts } from '../../ui/facts';

type Row = { model: string } & Record<'input' | 'output', Numeric>;

function PricesDialog({ item, onClose }: Editing<PriceLists>): ReactNode {
  const models: Row[] = item?.models ?? [];
  return (
    <FormDialog
      title="Prices"
      operation={putPrices}
      initial={{ models }}
      input={(values) => ({
        models: values.models.map(({ model, input, output }) => ({
          model,
          input: Number(input),
          output: Number(output),
        })),
      })}
      done="Prices saved"
      onClose={onClose}
    >
      {(form) => (
        <RowsInput<Row>
          label="Models"
          description="The name as workflows write it, then the price of a million input tokens and of a million output tokens"
          noun="price"
          blank={{ model: '', input: '', output: '' }}
          {...form.getInputProps('models')}
        >
          {(row, change, number) => (
            <>
              <TextInput
                flex={1}
                aria-label={`Model ${number}`}
                placeholder="Model"
                required
                value={row.model}
                onChange={(event) => change({ model: event.currentTarget.value })}
              />
              {(['input', 'output'] as const).map((side) => (
                <NumberInput
                  key={side}
                  w={96}
                  aria-label={`Price of ${side} ${number}`}
                  placeholder={side === 'input' ? 'Input' : 'Output'}
                  required
                  hideControls
                  allowNegative={false}
                  value={row[side]}
                  onChange={(price) => change({ [side]: price })}
                />
              ))}
            </>
          )}
        </RowsInput>
      )}
    </FormDialog>
  );
}

const lines = (prices: Price[], whose = ''): [string, string][] =>
  prices.map(({ model, input, output }) => [model, `${input} for input, ${output} for output${whose}`]);

export function Prices(): ReactNode {
  return (
    <Setting
      title="Prices"
      description="For a million tokens, in one currency of your choice. A new price also changes the cost of past days."
      read={getPrices}
      input={{}}
      write={putPrices}
      dialog={PricesDialog}
    >
      {({ models, installation }) =>
        models.length + installation.length === 0 ? (
          <Text>No model has a price, so usage shows no cost.</Text>
        ) : (
          <Facts of={Object.fromEntries([...lines(installation, " (the operator's price)"), ...lines(models)])} />
        )
      }
    </Setting>
  );
}
