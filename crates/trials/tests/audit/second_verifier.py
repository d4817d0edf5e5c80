"""A second verifier, written from docs/reference/case-file.md on Python's standard library.

Usage: python3 second_verifier.py FILE.ovcase

It recomputes blob hashes, inclusion proofs, the chain, evidence roots, run hashes, commitments,
the proofs of slices, the result, the Truth Score and the payouts. It checks no signature and replays
no conversation.
"""

import base64
import hashlib
import json
import struct
import sys
import zipfile
import zlib

OUTCOME_CODES = {"YES": 1, "NO": 2, "UNSURE": 3}


def blake(data):
    return hashlib.blake2b(data, digest_size=32).digest()


def raw(text):
    return bytes.fromhex(text[2:])


def canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def vector(data):
    length, prefix = len(data), b""
    while length >= 128:
        prefix, length = prefix + bytes([length & 127 | 128]), length >> 7
    return prefix + bytes([length]) + data


def expect(what, computed, recorded):
    if computed != recorded:
        sys.exit(f"MISMATCH: {what}")


def aes_tables():
    powers = [1]
    for _ in range(254):
        powers.append(powers[-1] ^ times_two(powers[-1]))
    inverses = {power: powers[-n] for n, power in enumerate(powers)}
    spread = lambda b: b ^ b << 1 ^ b << 2 ^ b << 3 ^ b << 4
    box = [(s ^ s >> 8) & 255 ^ 99 for s in (spread(inverses.get(b, 0)) for b in range(256))]
    mixed = [bytes([times_two(s), s, s, times_two(s) ^ s]) for s in box]
    return box, [[int.from_bytes(m[-n:] + m[:-n], "big") for m in mixed] for n in range(4)]


def times_two(byte):
    return (byte << 1 ^ (0x1B if byte & 128 else 0)) & 255


BOX, MIX = aes_tables()


def unseal(sealed, key):
    """AES-256-GCM without its tag, which `coreHash` stands in for."""
    substitute = lambda word: int.from_bytes(bytes(BOX[b] for b in word.to_bytes(4, "big")), "big")
    words = list(struct.unpack(">8I", key))
    for n in range(8, 60):
        word = words[-1]
        if n % 8 == 0:
            word = substitute((word << 8 | word >> 24) & 0xFFFFFFFF) ^ 1 << (n // 8 + 23)
        elif n % 8 == 4:
            word = substitute(word)
        words.append(words[-8] ^ word)

    def encrypt(block):
        s = struct.pack(">4I", *(a ^ b for a, b in zip(struct.unpack(">4I", block), words)))
        for at in range(4, 56, 4):
            s = struct.pack(">4I", *(
                MIX[0][s[c]] ^ MIX[1][s[c - 11]] ^ MIX[2][s[c - 6]] ^ MIX[3][s[c - 1]] ^ words[at + c // 4]
                for c in (0, 4, 8, 12)))
        return bytes(BOX[s[5 * n % 16]] ^ k for n, k in enumerate(struct.pack(">4I", *words[56:])))

    ciphertext = base64.b64decode(sealed["ciphertextBase64"])[:-16]
    counters = range(2, len(ciphertext) // 16 + 3)
    stream = b"".join(encrypt(raw(sealed["ivHex"]) + struct.pack(">I", n)) for n in counters)
    core = bytes(a ^ b for a, b in zip(ciphertext, stream))
    if sealed["version"] > 1:
        core = zlib.decompress(core, wbits=-15)
    expect("core hash", blake(core), raw(sealed["coreHash"]))
    return json.loads(core)


def tree_root(leaf, index, size, proof):
    if size == 1:
        return hashlib.sha256(b"\0" + leaf).digest()
    left = 1 << (size - 1).bit_length() - 1
    if index < left:
        pair = tree_root(leaf, index, left, proof[:-1]) + raw(proof[-1])
    else:
        pair = raw(proof[-1]) + tree_root(leaf, index - left, size - left, proof[:-1])
    return hashlib.sha256(b"\1" + pair).digest()


def evidence_root(items):
    items = sorted(items, key=lambda item: item["evidenceId"].encode())
    for field in ("evidenceId", "contentHash", "canonicalHash"):
        expect("distinct leaves", len({item[field] for item in items}), len(items))
    fields = lambda i: (i["evidenceId"].encode(), raw(i["contentHash"]), raw(i["canonicalHash"]))
    level = [blake(b"".join(map(vector, fields(item)))) for item in items]
    while len(level) > 1:
        level = [blake(level[n] + level[n : n + 2][-1]) for n in range(0, len(level), 2)]
    return level[0]


def proved_root(size, first, leaves, path):
    path = map(raw, path)

    def fold(start, end):
        if end <= first or start >= first + len(leaves):
            return next(path)
        if end - start == 1:
            return blake(b"\0" + leaves[start - first])
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        return blake(b"\1" + fold(start, middle) + fold(middle, end))

    return fold(0, size)


def excerpt(source, snapshot):
    """Proves a slice against its document's commitment, and that against the snapshot."""
    shown, committed, leaves = source["slice"], dict(source["commitment"]), []
    start = shown["from"]
    for passage, salt in zip(shown["passages"], shown["proof"]["salts"]):
        leaves.append(raw(salt) + struct.pack("<II", start, shown["totalChars"]) + canonical(passage))
        start += len(passage["text"])
    root = proved_root(committed["passages"], shown["first"], leaves, shown["proof"]["path"])
    expect("slice", root, raw(committed["root"]))
    if place := committed.pop("inclusion", None):
        lasting = {**source, "retrievedAt": 0, "commitment": committed}
        del lasting["slice"]
        root = proved_root(snapshot["documents"], place["index"], [canonical(lasting)], place["path"])
        expect("snapshot", root, raw(snapshot["root"]))


def run_hash(bundle, ids, phase, root):
    record, transcript = bundle["audit"], bundle.get("transcript")
    hashed = [canonical(bundle[part]) for part in ("promptSpec", "input", "validatedOutput")]
    hashed.append(canonical(transcript) if transcript else b"\0")
    claim, _, seat = ids
    return blake(
        blake(f"run:{claim}:{seat}:{phase}".encode())
        + b"".join(map(raw, ids))
        + struct.pack("<BH", phase, record["attempt"])
        + b"".join(vector(record[name].encode()) for name in ("providerId", "modelId", "gonkaRequestId"))
        + b"".join(vector(digest) for digest in [*map(blake, hashed), root])
        + struct.pack("<QQ", record["requestedAtMs"], record["completedAtMs"])
    )


def commitment(ids, phase, output, root, run, key):
    salt = blake(b"OPENVERDICT_SALT_V1" + key)
    return blake(
        b"".join(map(raw, ids))
        + struct.pack("<BBH", phase, OUTCOME_CODES[output["outcome"]], output["confidenceBps"])
        + b"".join(map(vector, (root, blake(canonical(output)), run, salt)))
    )


def settle(outputs):
    expect("five reveals", len(outputs), 5)
    outcomes = [output["outcome"] for output in outputs]
    result = next((side for side in ("YES", "NO") if outcomes.count(side) >= 4), "UNRESOLVED")
    chance = lambda outcome, bps: {"YES": bps, "NO": 10000 - bps, "UNSURE": 5000}[outcome]
    return result, (sum(chance(o["outcome"], o["confidenceBps"]) for o in outputs) + 2) // 5


def payouts(ledger, end, jury):
    """Each ticket's reason, recipient and amount. `jury` is empty unless one certified."""
    (creator, opening), tickets = ledger["open"], []
    budget, registry = opening["terms"]["budget"], ledger["registry"]
    left = sum(budget.values())
    if jury:
        fee = budget["committee"] * registry["protocolFeeBps"] // 10000
        reward = (budget["committee"] - fee) // 5
        stakers = {a["agentProfileId"]: a["stake"]["staker"] for a in ledger["roster"] if a["stake"]}
        tickets.append(("PROTOCOL_FEE", registry["treasury"], fee))
        tickets += [("JURY_REWARD", stakers.get(profile, registry["operator"]), reward) for profile in jury]
        left -= fee + 5 * reward
    if jury and "challenge" in ledger and end != "UNRESOLVED":
        (proposer, proposal), (challenger, _) = ledger["propose"], ledger["challenge"]
        winner = ("PROPOSER_WIN", proposer) if end == proposal["outcome"] else ("CHALLENGER_WIN", challenger)
        tickets.append((*winner, 2 * proposal["bond"]))
    else:
        for kind, reason in (("propose", "PROPOSER_REFUND"), ("challenge", "CHALLENGER_REFUND")):
            if kind in ledger:
                tickets.append((reason, ledger[kind][0], opening["terms"]["optimistic"]["bond"]))
    tickets.append(("CANCELLED" if end == "CANCELLED" else "CREATOR_REFUND", creator, left))
    return [ticket for ticket in tickets if ticket[2] > 0]


def unchallenged(ledger, time_ms):
    window_ms = ledger["open"][1]["terms"]["optimistic"]["challengeWindowMs"]
    expect("challenge window", time_ms > ledger["proposedAtMs"] + window_ms, True)
    return ledger["propose"][1]["outcome"].replace("UNSURE", "UNRESOLVED"), None


def variant(value):
    return (value, {}) if isinstance(value, str) else next(iter(value.items()))


def chain(archive):
    """The case's entries, each shown to be in the tree, and the verification's to follow the last."""
    _, size, root = archive.read("ledger/checkpoint").decode().split("\n")[:3]
    head = bytes(32)
    for listed in json.loads(archive.read("case.json"))["entries"]:
        leaf = archive.read(f"ledger/{listed['index']}.json")
        computed = tree_root(leaf, listed["index"], int(size), listed["proof"])
        expect("inclusion proof", computed, base64.b64decode(root))
        entry = json.loads(leaf)
        if "registry" not in entry["signed"]["message"]["command"]:
            expect("chain link", head, raw(entry["previous"]))
            head = blake(leaf)
        yield entry, "0x" + blake(leaf).hex()


def conclude(entry, ledger, juries, outputs):
    events = list(map(variant, entry["events"]))
    name, last = events[-1]
    end, score, jury = {"ClaimCancelled": "CANCELLED", "VerificationGaveUp": "GAVE_UP"}.get(name), None, []
    if end is None:
        reviewed = "propose" not in ledger or "challenge" in ledger
        expect("reviewed", reviewed, last["reviewed"])
        if reviewed:
            final = last["claimId"], last["finalPhase"]
            (end, score), jury = settle(outputs[final]), juries[final]
        else:
            end, score = unchallenged(ledger, entry["timeMs"])
        expect("result", end, last["result"])
        expect("score", score, last["truthScoreBps"])
        expect("chain head", entry["previous"], last["chainHead"])
    issued = [(t["reason"], t["recipient"], t["amount"]) for name, t in events if name == "PayoutTicketCreated"]
    expect("payouts", payouts(ledger, end, jury), issued)
    return {"result": end, "truthScoreBps": score, "runs": sum(map(len, outputs.values())), "tickets": len(issued)}


def verify(archive):
    for name in archive.namelist():
        if name.startswith("blobs/") and name != "blobs/":
            expect("blob hash", blake(archive.read(name)).hex(), name[6:])
    blob = lambda digest: json.loads(archive.read("blobs/" + digest[2:]))
    registries, ledger, roots, profiles, juries, seats, outputs = {}, {}, {}, {}, {}, {}, {}
    for entry, entry_hash in chain(archive):
        for name, event in map(variant, entry["events"]):
            if name == "RegistryChanged":
                registries[entry_hash] = blob(event["stateHash"])
            elif name == "CommitteeSelected":
                profiles.update(zip(event["jurySeatIds"], event["agentProfileIds"]))
                juries[event["claimId"], event["phase"]] = event["agentProfileIds"]
            elif name == "SeatReplaced":
                profiles[event["jurySeatId"]] = event["agentProfileId"]
                jury = juries[event["claimId"], 1]
                jury[jury.index(profiles[event["vacantSeatId"]])] = event["agentProfileId"]

        kind, command = variant(entry["signed"]["message"]["command"])
        kind, action = variant(command["action"]) if kind == "claim" else (kind, command)
        if kind in ("open", "propose", "challenge"):
            ledger[kind] = entry["signed"]["signer"], action
        if kind == "open":
            ledger["registry"] = registries[entry["inputs"]["registryHead"]]
        elif kind == "propose":
            ledger["proposedAtMs"] = entry["timeMs"]
        elif kind in ("draw", "scheduleDraw"):
            ledger["roster"] = registries[entry["inputs"]["registryHead"]]["roster"]
        elif kind in ("finalize", "giveUp", "cancel"):
            return conclude(entry, ledger, juries, outputs)
        elif kind == "freezeEvidence":
            manifest = blob(action["manifestHash"])
            root, ledger["snapshot"] = evidence_root(manifest["items"]), manifest.get("snapshot")
            if ledger["snapshot"]:
                nonce = b"snapshot" + blake(canonical(ledger["snapshot"]))[8:]
                expect("nonce", nonce, raw(ledger["open"][1]["nonce"]))
            expect("evidence root", root, raw(action["root"]))
            roots[command["claimId"], action["phase"]] = root
        elif kind == "seat":
            claim, seat, phase = command["claimId"], action["jurySeatId"], action["phase"]
            step, fields = variant(action["action"])
            said = seats.setdefault(seat, {})
            said.update(fields)
            if step == "reveal":
                ids, key, root = (claim, profiles[seat], seat), raw(said["runKey"]), roots[claim, phase]
                bundle = unseal(blob(said["sealedHash"]), key)
                output, run = bundle["validatedOutput"], run_hash(bundle, ids, phase, root)
                expect("run hash", run, raw(said["runHash"]))
                expect("commitment", commitment(ids, phase, output, root, run, key), raw(said["commitment"]))
                expect("revealed vote", {name: output[name] for name in said["vote"]}, said["vote"])
                for seen in (variant(observation["seen"]) for observation in bundle["observations"]):
                    for page in seen[1] if seen[0] == "pages" else []:
                        if "commitment" in page.get("found", {}):
                            excerpt(page["found"], ledger["snapshot"])
                outputs.setdefault((claim, phase), []).append(output)
    sys.exit("the verification has not ended")


if __name__ == "__main__":
    print(json.dumps(verify(zipfile.ZipFile(sys.argv[1]))))
