# A training loop that is asked before it is evicted, and so loses no work.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  parallelism: 2
  completions: 2
  podFailurePolicy: # an eviction is no failure
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}
  template:
    metadata:
      labels:
        berth.dev/min-member: "2"
        berth.dev/checkpoint-timeout: 10m
    spec:
      schedulerName: berth
      serviceAccountName: trainer
      restartPolicy: Never
      containers:
        - name: main
          image: registry.example.com/trainer # yours, with the berth program in it
          command:
            - sh
            - -c
            - |
              train() { sleep 30; }
              save() { echo "saved after step $step"; }

              for step in $(seq 1000); do
                train
                # The file is empty unless berth waits for a checkpoint.
                if [ -s /etc/berth/checkpoint-requested-at ] || [ $((step % 60)) = 0 ]; then
                  save
                  # One pod speaks for the gang, once all have saved.
                  if [ "$JOB_COMPLETION_INDEX" = 0 ]; then berth signal checkpointed; fi
                fi
              done
          resources:
            limits: {nvidia.com/gpu: 4}
          volumeMounts:
            - {name: berth, mountPath: /etc/berth}
      volumes:
        - name: berth
          downwardAPI:
            items:
              - path: checkpoint-requested-at
                fieldRef: {fieldPath: "metadata.annotations['berth.dev/checkpoint-requested-at']"}
              - path: checkpoint-deadline
                fieldRef: {fieldPath: "metadata.annotations['berth.dev/checkpoint-deadline']"}
