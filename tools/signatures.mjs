// Reads compiled Move, and prints each function's signature, each struct's field types, and sample
// values in JSON and in BCS. Its input is JSON: {modules} in base64, and {sampled}, from the name of a
// struct or a module to how many first fields to sample, or null for all. The packages are all at 0x0.

import fs from 'node:fs';

import { deserialize } from '@mysten/move-bytecode-template';
import { bcs } from '@mysten/sui/bcs';
import { fromBase64, normalizeSuiAddress } from '@mysten/sui/utils';

const { modules, sampled } = JSON.parse(fs.readFileSync(0, 'utf8'));
const functions = {};
const structs = {};

/** A signature token as {name, of}, where `of` has its type arguments. */
function typeOf(module, token) {
  if (typeof token === 'string') return { name: token.toLowerCase(), of: [] };
  const [[kind, inner]] = Object.entries(token);
  const wrapper = { Vector: 'vector', Reference: '&', MutableReference: '&mut ' }[kind];
  if (wrapper) return { name: wrapper, of: [typeOf(module, inner)] };
  if (kind === 'TypeParameter') return { name: `T${inner}`, of: [] };
  const [handle, of] = kind === 'Datatype' ? [inner, []] : inner;
  return { name: nameOf(module, module.datatype_handles[handle]), of: of.map((it) => typeOf(module, it)) };
}

function nameOf(module, handle) {
  const home = module.module_handles[handle.module];
  const address = BigInt(`0x${module.address_identifiers[home.address]}`).toString(16);
  return `0x${address.length > 4 ? 0 : address}::${module.identifiers[home.name]}::${module.identifiers[handle.name]}`;
}

function show({ name, of }) {
  if (name.startsWith('&')) return name + show(of[0]);
  return of.length ? `${name}<${of.map(show).join(', ')}>` : name;
}

for (const module of modules.map((text) => deserialize(fromBase64(text)))) {
  const types = (index) => module.signatures[index].map((token) => show(typeOf(module, token)));
  for (const { function: index, visibility, is_entry: entry } of module.function_defs) {
    const handle = module.function_handles[index];
    functions[nameOf(module, handle)] = {
      visibility,
      entry,
      constraints: handle.type_parameters,
      parameters: types(handle.parameters),
      returns: types(handle.return_),
    };
  }
  for (const { struct_handle: index, field_information: fields } of module.struct_defs) {
    const field = ({ name, signature }) => [module.identifiers[name], typeOf(module, signature)];
    structs[nameOf(module, module.datatype_handles[index])] = fields.Declared.map(field);
  }
}

const primitive = (name) => ({ name, of: [] });
const TABLE = [['id', primitive('address')], ['size', primitive('u64')]];
/** The framework's structs, as BCS has them. */
const FRAMEWORK = {
  '0x2::object::UID': primitive('address'),
  '0x2::object::ID': primitive('address'),
  '0x2::balance::Balance': primitive('u64'),
  '0x2::table::Table': TABLE,
  '0x2::bag::Bag': TABLE,
};

/** The bytes and the JSON of a value. A `u8` is 1, and every other number, address or text is unique. */
function sample({ name, of }, next) {
  const leaf = (schema, value) => [[...schema.serialize(value).toBytes()], value];
  if (name === 'bool') return leaf(bcs.bool(), true);
  if (name === 'u8') return leaf(bcs.u8(), 1);
  if (/^u\d+$/.test(name)) return leaf(bcs[name](), next());
  if (name === 'address') return leaf(bcs.Address, normalizeSuiAddress(next().toString(16)));
  if (name === '0x1::string::String') return leaf(bcs.string(), `text ${next()}`);
  if (name === 'vector' || name === '0x1::option::Option') {
    const [bytes, value] = sample(of[0], next);
    return [[1, ...bytes], name === 'vector' ? [value] : value];
  }
  const fields = FRAMEWORK[name] ?? structs[name];
  if (!fields) throw new Error(`no sample of ${name}`);
  return Array.isArray(fields) ? sampleFields(fields, next) : sample(fields, next);
}

function sampleFields(fields, next) {
  // Not just any bytes would do for these, so they are left empty.
  const part = (field, type) => (['later_fields', 'beacon'].includes(field) ? [[0], []] : sample(type, next));
  const parts = fields.map(([field, type]) => [field, ...part(field, type)]);
  const value = Object.fromEntries(parts.map(([field, , it]) => [field, it]));
  return [parts.flatMap(([, bytes]) => bytes), value];
}

const [fieldTypes, samples] = [{}, {}];
for (const [name, fields] of Object.entries(structs)) {
  fieldTypes[name] = Object.fromEntries(fields.map(([field, type]) => [field, show(type)]));
  const wanted = Object.keys(sampled).find((it) => `${name}::`.startsWith(`${it}::`));
  if (!wanted) continue;
  let last = 1;
  const [bytes, value] = sampleFields(fields.slice(0, sampled[wanted] ?? fields.length), () => ++last);
  samples[name] = { bytes, value };
}
console.log(JSON.stringify({ functions, fieldTypes, samples }));
