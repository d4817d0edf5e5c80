// @mysten/sui as a second opinion on our transactions. It reads a JSON list of {bytes, signatures}
// in base64, and prints what the SDK makes of each.

import fs from 'node:fs';

import { Transaction } from '@mysten/sui/transactions';
import { fromBase64, normalizeStructTag, toBase64 } from '@mysten/sui/utils';
import { verifyTransactionSignature } from '@mysten/sui/verify';

const reference = ({ objectId, version, digest }) => [objectId, String(version), digest];

function input({ Pure, Object: object, FundsWithdrawal: funds }) {
  if (funds) return { withdrawal: [funds.reservation.MaxAmountU64, funds.withdrawFrom.$kind] };
  if (Pure) return { pure: Pure.bytes };
  if (object.ImmOrOwnedObject) return { owned: reference(object.ImmOrOwnedObject) };
  const { objectId, initialSharedVersion, mutable } = object.SharedObject;
  return { shared: [objectId, String(initialSharedVersion), mutable] };
}

const argument = (it) => (it.$kind === 'GasCoin' ? ['Gas'] : [it.$kind, it[it.$kind]].flat());

/** Its kind, what it names, and its arguments in order. */
function command({ $kind: kind, [kind]: it }) {
  const [names, args] = {
    MoveCall: () => [
      [it.package, it.module, it.function, ...it.typeArguments.map(normalizeStructTag)],
      it.arguments,
    ],
    SplitCoins: () => [[], [it.coin, ...it.amounts]],
    MergeCoins: () => [[], [it.destination, ...it.sources]],
    MakeMoveVec: () => [[normalizeStructTag(it.type)], it.elements],
    TransferObjects: () => [[], [...it.objects, it.address]],
    Publish: () => [[...it.modules, ...it.dependencies], []],
  }[kind]();
  return [kind, names, args.map(argument)];
}

async function read({ bytes: text, signatures }) {
  const bytes = fromBase64(text);
  const transaction = Transaction.from(bytes);
  const { sender, gasData, expiration, inputs, commands } = transaction.getData();
  const signer = (signature) =>
    verifyTransactionSignature(bytes, signature).then(
      (key) => key.toSuiAddress(),
      () => null,
    );
  return {
    bytes: toBase64(await transaction.build()),
    digest: await transaction.getDigest(),
    signers: await Promise.all(signatures.map(signer)),
    sender,
    gas: [gasData.owner, String(gasData.price), String(gasData.budget), gasData.payment.map(reference)],
    lastEpoch: Number(expiration.Epoch ?? expiration.ValidDuring.maxEpoch),
    inputs: inputs.map(input),
    commands: commands.map(command),
  };
}

console.log(JSON.stringify(await Promise.all(JSON.parse(fs.readFileSync(0, 'utf8')).map(read))));
