# The writer's adapter: python training/fit_writer.py training/configs/writer.yaml DATA DATASET REPLAY
base_model: HuggingFaceTB/SmolLM2-360M-Instruct
output_dir: runs/writer
layers: 24
rank: 12
creators_titles_per_show: 140
training:
  per_device_train_batch_size: 1
  gradient_accumulation_steps: 4
  num_train_epochs: 1
  learning_rate: 5.0e-4
  warmup_steps: 10
  bf16: true
  use_cpu: true
  logging_steps: 10
  save_steps: 40
  seed: 0
