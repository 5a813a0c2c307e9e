"""Real architectures with tiny random weights, saved in the layout of their published checkpoints."""

import base64
import json

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

WIDTH = 32
MARKS = {
    "audio_token": "<|AUDIO|>",
    "audio_bos_token": "<|audio_bos|>",
    "audio_eos_token": "<|audio_eos|>",
    "image_token": "<|IMAGE|>",
    "video_token": "<|VIDEO|>",
    "vision_bos_token": "<|vision_bos|>",
    "vision_eos_token": "<|vision_eos|>",
}
ROLES = ("system", "user", "assistant")
TEMPLATE = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n"
    "{% if turn.content is string %}{{ turn.content }}{% else %}{% for part in turn.content %}"
    "{% if part.type == 'audio' %}<|audio_bos|><|AUDIO|><|audio_eos|>{% else %}{{ part.text }}{% endif %}"
    "{% endfor %}{% endif %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
)
# Weights this large make each token depend visibly on the input, where the default's would repeat one token.
SPREAD = 0.3
LAYERS = {
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "initializer_range": SPREAD,
}
EXPERTS = {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 8}
EARS = {
    "d_model": WIDTH,
    "encoder_layers": 1,
    "encoder_attention_heads": 2,
    "encoder_ffn_dim": WIDTH,
    "initializer_range": SPREAD,
}
EYES = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": WIDTH}


def _rope():
    return {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}}


def _tokenizer():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({symbol: at for at, symbol in enumerate(alphabet)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<|im_start|>"])
    core.add_tokens(list(ROLES))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        extra_special_tokens=MARKS,
        chat_template=TEMPLATE,
    )


def text_model(folder):
    tokenizer = _tokenizer()
    config = transformers.Qwen2Config(vocab_size=len(tokenizer), max_position_embeddings=4096, **LAYERS)
    model = transformers.Qwen2ForCausalLM(config)
    # As in Qwen's own checkpoints.
    model.generation_config.update(do_sample=True, top_k=20, repetition_penalty=1.5)
    return model, tokenizer


def qwen2_audio(folder):
    tokenizer = _tokenizer()
    config = transformers.Qwen2AudioConfig(
        audio_config=dict(EARS),
        text_config={"model_type": "qwen2", "vocab_size": len(tokenizer), **LAYERS},
        audio_token_index=tokenizer.audio_token_id,
    )
    processor = transformers.Qwen2AudioProcessor(transformers.WhisperFeatureExtractor(128), tokenizer)
    return transformers.Qwen2AudioForConditionalGeneration(config), processor


def audio_flamingo(folder):
    """An audio chat model of which the back end knows nothing by name."""
    tokenizer = _tokenizer()
    config = transformers.AudioFlamingo3Config(
        audio_config={name: value for name, value in LAYERS.items() if name != "num_key_value_heads"},
        text_config={"model_type": "qwen2", "vocab_size": len(tokenizer), **LAYERS},
        audio_token_id=tokenizer.audio_token_id,
    )
    processor = transformers.AudioFlamingo3Processor(
        transformers.WhisperFeatureExtractor(128), tokenizer, TEMPLATE, audio_token=MARKS["audio_token"]
    )
    return transformers.AudioFlamingo3ForConditionalGeneration(config), processor


def voxtral(folder):
    """Its tokenizer is mistral-common's, with the audio token at the place that the processor assumes."""
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    marks = [mark["token_str"] for mark in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    marks += [f"<SPECIAL_{at}>" for at in range(len(marks), 24)] + [
        "[AUDIO]",
        "[BEGIN_AUDIO]",
        "[TRANSCRIBE]",
    ]
    size = len(marks) + 256
    tekken = {
        "config": {
            "version": "v7",
            "pattern": "(?s).",
            "default_vocab_size": size,
            "default_num_special_tokens": len(marks),
        },
        "vocab": [
            {"rank": at, "token_bytes": base64.b64encode(bytes([at])).decode(), "token_str": None}
            for at in range(256)
        ],
        "special_tokens": [
            {"rank": at, "token_str": one, "is_control": True} for at, one in enumerate(marks)
        ],
        "audio": {
            "sampling_rate": 16_000,
            "frame_rate": 12.5,
            "chunk_length_s": 30.0,
            "audio_encoding_config": {"num_mel_bins": 128, "hop_length": 160, "window_size": 400},
        },
    }
    (folder / "tekken.json").write_text(json.dumps(tekken))
    config = transformers.VoxtralConfig(
        audio_config={**LAYERS, "intermediate_size": 4 * WIDTH},
        text_config={"model_type": "llama", "vocab_size": size, "head_dim": 16, **LAYERS},
        audio_token_id=24,
    )
    return transformers.VoxtralForConditionalGeneration(config), transformers.WhisperFeatureExtractor(128)


def qwen2_5_omni(folder):
    tokenizer = _omni_processor_files(folder, "Qwen2_5OmniProcessor")
    marks = _omni_marks(tokenizer, "index") | {"audio_end_token_id": tokenizer.audio_eos_token_id}
    spoken = {f"tts_text_{name}_token_id": at for at, name in enumerate(("start", "end", "pad"))}
    dit = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "head_dim": 8, "emb_dim": 8}
    speaker = {"enc_emb_dim": 8, "enc_dim": 8, "enc_channels": [8, 8, 8, 8, 24], "enc_attention_channels": 8}
    config = transformers.Qwen2_5OmniConfig(
        thinker_config={
            "audio_config": {**EARS, "output_dim": WIDTH},
            "vision_config": dict(EYES),
            "text_config": {"vocab_size": len(tokenizer), **LAYERS, **_rope()},
            **marks,
        },
        talker_config={"embedding_size": WIDTH, "head_dim": 16, **LAYERS, **_rope(), **marks, **spoken},
        token2wav_config={
            "dit_config": {**dit, **speaker, "num_embeds": 8448},
            "bigvgan_config": {
                "upsample_initial_channel": 64,
                "resblock_kernel_sizes": [3],
                "resblock_dilation_sizes": [[1, 3, 5]],
            },
        },
    )
    model = transformers.Qwen2_5OmniForConditionalGeneration(config)
    # A random talker would run to its limit of 4,096 codes. This one chooses among 20, one of them an end.
    head = model.talker.codec_head.weight.data.mul_(0.01)
    head[[*range(19), 8292], 0] = 1000
    head[[*range(19, 38), 8294], 0] = -1000
    for layer in model.token2wav.modules():
        if isinstance(layer, (torch.nn.Conv1d, torch.nn.ConvTranspose1d)):
            layer.reset_parameters()
    voices = {
        name: {"bos_token": at, "cond": torch.randn(1, 8), "ref_mel": torch.randn(1, 20, 80)}
        for at, name in enumerate(("Chelsie", "Ethan"))
    }
    torch.save(voices, folder / "spk_dict.pt")
    return model, tokenizer


def qwen3_omni(folder):
    tokenizer = _omni_processor_files(folder, "Qwen3OmniMoeProcessor")
    marks = _omni_marks(tokenizer, "id")
    codes, groups = 16, 2
    names = ("eos_token", "nothink", "think_bos", "think_eos", "pad", "bos")
    config = transformers.Qwen3OmniMoeConfig(
        thinker_config={
            "audio_config": {**EARS, "output_dim": WIDTH, "downsample_hidden_size": 4},
            "vision_config": {**EYES, "deepstack_visual_indexes": [0], "num_position_embeddings": 4},
            "text_config": {"vocab_size": len(tokenizer), **LAYERS, **EXPERTS, **_rope()},
            **marks,
        },
        talker_config={
            # The last 1,024 of the talker's tokens are marks, not sounds.
            "text_config": {
                "vocab_size": codes + 1024,
                "shared_expert_intermediate_size": 8,
                **LAYERS,
                **EXPERTS,
                **_rope(),
            },
            "code_predictor_config": {"vocab_size": codes, "num_code_groups": groups, **LAYERS},
            "num_code_groups": groups,
            "thinker_hidden_size": WIDTH,
            "accept_hidden_layer": 1,
            "spatial_merge_size": 2,
            "speaker_id": {"ethan": 100, "chelsie": 101},
            **{f"codec_{name}_id": codes + at for at, name in enumerate(names)},
            **marks,
        },
        code2wav_config={"codebook_size": codes, "num_quantizers": groups, "decoder_dim": 32, **LAYERS},
        im_start_token_id=tokenizer.convert_tokens_to_ids("<|im_start|>"),
        im_end_token_id=tokenizer.eos_token_id,
        **{f"tts_{name}_token_id": at for at, name in enumerate(("pad", "bos", "eos"))},
        **{f"{role}_token_id": tokenizer.convert_tokens_to_ids(role) for role in ROLES},
    )
    model = transformers.Qwen3OmniMoeForConditionalGeneration(config)
    for name, weight in model.talker.named_parameters():
        if ".mlp." in name:  # transformers leaves the talker's experts uninitialised
            weight.data.normal_(0, SPREAD)
    for layer in model.code2wav.modules():
        if isinstance(layer, (torch.nn.Conv1d, torch.nn.ConvTranspose1d)):
            layer.reset_parameters()
    return model, tokenizer


def _omni_marks(tokenizer, ending):
    return {
        **{
            f"{kind}_token_{ending}": getattr(tokenizer, f"{kind}_token_id")
            for kind in ("audio", "image", "video")
        },
        "audio_start_token_id": tokenizer.audio_bos_token_id,
        "vision_start_token_id": tokenizer.vision_bos_token_id,
    }


def _omni_processor_files(folder, processor_class):
    """The published ones name an image processor that needs torchvision, and keep the template in JSON."""
    extractor = transformers.WhisperFeatureExtractor(128).to_dict()
    extractor |= {"image_processor_type": "Qwen2VLImageProcessor", "processor_class": processor_class}
    (folder / "preprocessor_config.json").write_text(json.dumps(extractor))
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": TEMPLATE}))
    tokenizer = _tokenizer()
    tokenizer.chat_template = None
    return tokenizer


def save(build, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        for part in build(folder):
            part.save_pretrained(folder)
    return folder
