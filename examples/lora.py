"""Fine-tune a small language model with LoRA over 4-bit weights, in the memory of an APU.

python lora.py --data pairs.jsonl    # on the GPU; each line is {"prompt": "...", "response": "..."}
python lora.py --smoke               # a few steps on generated pairs, on the CPU if there is no GPU
"""

import argparse
import json
import math
import random
import sys
from pathlib import Path

import torch

try:
    from bitsandbytes.nn import Linear4bit
    from peft import LoraConfig, get_peft_model, prepare_model_for_kbit_training
    from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig
except ImportError as error:
    sys.exit(f"{error}. Install with: pip install -r {Path(__file__).with_name('requirements.txt')}")

Pair = tuple[str, str]
Tokens = tuple[list[int], list[int]]  # of the prompt, and of the response


def generated_pairs() -> list[Pair]:
    """An answer format that the model has not seen, so that the effect of training is plain."""
    numbers = [(a, b) for a in range(1, 10) for b in range(1, 10)]
    return [(f"Add {a} and {b}.", f"SUM[{a}, {b}] -> {a + b}") for a, b in numbers]


def read_pairs(path: Path) -> list[Pair]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        sys.exit(f"Cannot read {path} as UTF-8 text: {error}")
    pairs = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            pair = row["prompt"], row["response"]
        except (ValueError, KeyError, TypeError):
            pair = None, None
        if not all(isinstance(text, str) and text for text in pair):
            sys.exit(f'{path}, line {number}: expected {{"prompt": "...", "response": "..."}}.')
        pairs.append(pair)
    return pairs


def encode(tokenizer, pair: Pair, limit: int) -> Tokens:
    prompt, response = pair
    if tokenizer.chat_template:
        turns = [{"role": "user", "content": prompt}]
        prompt = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
    else:
        prompt += "\n"
    asked = tokenizer.encode(prompt, add_special_tokens=not tokenizer.chat_template)
    answer = [*tokenizer.encode(response, add_special_tokens=False), tokenizer.eos_token_id]
    # A long prompt loses its start, so that some of the response is always left to learn from.
    asked = asked[-max(limit - len(answer), limit // 2) :]
    return asked, answer[: limit - len(asked)]


def loss_of(model, example: Tokens) -> torch.Tensor:
    asked, answer = example
    tokens = torch.tensor([asked + answer], device=model.device)
    labels = tokens.clone()
    labels[0, : len(asked)] = -100
    return model(input_ids=tokens, labels=labels, use_cache=False).loss


@torch.no_grad()
def mean_loss(model, examples: list[Tokens]) -> float:
    model.eval()
    return sum(loss_of(model, example).item() for example in examples) / len(examples)


def load_model(options: argparse.Namespace):
    # Older GPUs have no bfloat16 arithmetic and no fused attention, and float16 overflows in training.
    four_bit = BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=torch.float32
    )
    model = AutoModelForCausalLM.from_pretrained(
        options.model,
        quantization_config=four_bit,
        dtype=torch.float32,
        attn_implementation="eager",
        device_map={"": options.device},
    )
    model = prepare_model_for_kbit_training(model, gradient_checkpointing_kwargs={"use_reentrant": False})
    lora = LoraConfig(
        task_type="CAUSAL_LM", r=options.rank, lora_alpha=2 * options.rank, target_modules="all-linear"
    )
    return get_peft_model(model, lora)


def train(model, examples: list[Tokens], options: argparse.Namespace) -> None:
    model.train()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=options.learning_rate)
    for step in range(1, options.steps + 1):
        total = 0.0
        # One example at a time: the scores over the vocabulary are what fills a small GPU.
        for example in random.choices(examples, k=options.batch_size):
            loss = loss_of(model, example) / options.batch_size
            loss.backward()
            total += loss.item()
        if not math.isfinite(total):
            sys.exit(f"The loss is {total}. Lower --learning-rate, or check the GPU: buildkit selftest")
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {step}: loss {total:.4f}", flush=True)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--smoke", action="store_true", help="a short run")
    parser.add_argument("--device", help="cuda (which means an AMD GPU too), cuda:N or cpu")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a hub name or folder")
    parser.add_argument("--data", type=Path, metavar="FILE", help="JSON lines (default: generated sums)")
    parser.add_argument("--out", type=Path, default=Path("lora-adapter"), help="folder for the adapter")
    parser.add_argument("--steps", type=int, help="default: 100, or 4 with --smoke")
    parser.add_argument("--batch-size", type=int, help="examples per step (default: 4, or 1 with --smoke)")
    parser.add_argument("--max-length", type=int, default=256, help="tokens per example")
    parser.add_argument("--rank", type=int, default=8)
    parser.add_argument("--learning-rate", type=float, default=5e-4)
    if parser.parse_args().smoke:
        parser.set_defaults(steps=4, batch_size=1, device="cuda" if torch.cuda.is_available() else "cpu")
    else:
        parser.set_defaults(steps=100, batch_size=4, device="cuda")
    options = parser.parse_args()
    if min(options.steps, options.batch_size, options.rank, options.learning_rate) <= 0:
        parser.error("--steps, --batch-size, --rank and --learning-rate must be above 0")
    if options.max_length < 2:
        parser.error("--max-length must be 2 or more")
    if options.device != "cpu" and not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU. Pass --device cpu, or learn why with `buildkit doctor`.")
    return options


def main() -> None:
    options = parse()
    random.seed(0)
    torch.manual_seed(0)
    pairs = read_pairs(options.data) if options.data else generated_pairs()
    if len(pairs) < 2:
        sys.exit(f"{options.data} needs at least two pairs: one is held out to measure the loss.")
    random.shuffle(pairs)
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        tokenizer, model = AutoTokenizer.from_pretrained(options.model), load_model(options)
    except OSError as error:
        sys.exit(str(error))
    examples = [encode(tokenizer, pair, options.max_length) for pair in pairs]
    cut = max(1, min(len(examples) // 10, 2 if options.smoke else 50))
    held_out, training = examples[:cut], examples[cut:]

    packed = sum(isinstance(module, Linear4bit) for module in model.modules())
    size = model.get_memory_footprint() >> 20
    print(f"torch {torch.__version__} on {options.device}: {packed} layers in 4 bits, {size} MiB of weights")
    before = mean_loss(model, held_out)
    train(model, training, options)
    model.save_pretrained(options.out)
    print(f"held-out loss: {before:.4f} before, {mean_loss(model, held_out):.4f} after")
    if options.device != "cpu":
        print(f"peak GPU memory: {torch.cuda.max_memory_allocated(options.device) >> 20} MiB")
    print(f"The adapter is in {options.out}.")


if __name__ == "__main__":
    main()
