# The default model. Its settings were chosen on folds 2 to 4 alone.
kind: compact
dataset: rhapsody
output_dir: runs/compact
recut: 0.2
training:
  num_train_epochs: 12
  gradient_accumulation_steps: 4
  learning_rate: 3.0e-3
  term_learning_rate: 0.15
  weight_decay: 1.5
  warmup_steps: 20
  max_grad_norm: 0
  seed: 0
