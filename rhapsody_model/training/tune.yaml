# The shipped model, tuned to your own audience. Its settings were chosen on folds 2 to 4 alone.
kind: compact
start_from: compact
dataset: rhapsody
output_dir: runs/tuned
train_split: train+validation
training:
  num_train_epochs: 6
  gradient_accumulation_steps: 2
  learning_rate: 1.0e-3
  term_learning_rate: 0.15
  weight_decay: 0.1
  warmup_steps: 4
  max_grad_norm: 0
  logging_strategy: "no"
  seed: 0
