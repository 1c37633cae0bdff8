import {
  getNamedType,
  GraphQLBoolean,
  GraphQLFloat,
  GraphQLInputObjectType,
  GraphQLInt,
  GraphQLList,
  GraphQLNonNull,
  GraphQLObjectType,
  GraphQLScalarType,
  GraphQLString,
  type GraphQLFieldConfigMap,
  type GraphQLInputType,
  type GraphQLNullableType,
  type GraphQLOutputType,
  type GraphQLType,
} from 'graphql';
import { z } from 'zod';
import type { Budget } from './cost.js';

const JsonScalar = new GraphQLScalarType({ name: 'JSON', description: 'Any JSON value' });

export const capitalised = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);

type Side = 'input' | 'output';

/** Derives GraphQL types from zod schemas. An object is named by its `id`, else by the place where it stands. */
export class TypeDeriver<Context extends { budget: Budget }> {
  private readonly named = {
    input: new Map<z.ZodType, GraphQLNullableType>(),
    output: new Map<z.ZodType, GraphQLNullableType>(),
  };

  constructor(
    private readonly relationsOf: (type: string) => GraphQLFieldConfigMap<Record<string, unknown>, Context>,
  ) {}

  output(schema: z.ZodType, name: string): GraphQLOutputType {
    return this.derive(schema, name, 'output') as GraphQLOutputType;
  }

  inputs(shape: z.ZodRawShape, owner: string): Record<string, { type: GraphQLInputType; description?: string }> {
    return this.fields(shape, owner, 'input') as Record<string, { type: GraphQLInputType }>;
  }

  private fields(shape: z.ZodRawShape, owner: string, side: Side): Record<string, { type: GraphQLType }> {
    const entries = Object.entries(shape as Record<string, z.ZodType>).map(([name, schema]) => {
      const type = this.derive(schema, owner + capitalised(name), side);
      const resolve = (parent: Record<string, unknown>, _args: unknown, { budget }: Context): unknown => {
        budget.spendValue(parent[name], getNamedType(type) === JsonScalar);
        return parent[name];
      };
      return [name, { type, description: schema.description, ...(side === 'output' && { resolve }) }] as const;
    });
    return Object.fromEntries(entries);
  }

  private derive(schema: z.ZodType, name: string, side: Side): GraphQLType {
    const type = this.bare(schema, name, side);
    const mayBeAbsent = (side === 'input' || !(schema instanceof z.ZodDefault)) && schema.safeParse(undefined).success;
    return mayBeAbsent || schema.safeParse(null).success ? type : new GraphQLNonNull(type);
  }

  private bare(schema: unknown, name: string, side: Side): GraphQLNullableType {
    if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodDefault) {
      return this.bare(schema.unwrap(), name, side);
    }
    if (schema instanceof z.ZodPipe) return this.bare(side === 'input' ? schema.in : schema.out, name, side);
    if (schema instanceof z.ZodArray) return new GraphQLList(this.derive(schema.element as z.ZodType, name, side));
    if (schema instanceof z.ZodObject) return this.object(schema, schema.meta()?.id ?? name, side);
    if (schema instanceof z.ZodNumber) return schema.format?.includes('int') ? GraphQLInt : GraphQLFloat;
    if (schema instanceof z.ZodBoolean) return GraphQLBoolean;
    const isText = schema instanceof z.ZodString || schema instanceof z.ZodStringFormat || schema instanceof z.ZodEnum;
    return isText ? GraphQLString : JsonScalar;
  }

  private object(schema: z.ZodObject, name: string, side: Side): GraphQLNullableType {
    let type = this.named[side].get(schema);
    if (!type) {
      const outputs = () =>
        this.fields(schema.shape, name, side) as GraphQLFieldConfigMap<Record<string, unknown>, Context>;
      type =
        side === 'input'
          ? new GraphQLInputObjectType({ name: `${name}Input`, fields: () => this.inputs(schema.shape, name) })
          : new GraphQLObjectType({ name, fields: () => ({ ...outputs(), ...this.relationsOf(name) }) });
      this.named[side].set(schema, type);
    }
    return type;
  }
}
