package dev.cairn.spark;

import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.util.TaskCompletionListener;

/** Fails the first attempt at one partition of a job, after that attempt has done all its work. */
public final class FailOnce implements SparkPlugin {
    /** The job's local property that names the partition. */
    static final String PARTITION = "cairn.test.fail";

    @Override
    public DriverPlugin driverPlugin() {
        return null;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return new ExecutorPlugin() {
            @Override
            public void onTaskStart() {
                TaskContext task = TaskContext.get();
                if (task.attemptNumber() == 0
                        && String.valueOf(task.partitionId()).equals(task.getLocalProperty(PARTITION))) {
                    task.addTaskCompletionListener((TaskCompletionListener) done -> {
                        throw new IllegalStateException("this attempt fails on purpose");
                    });
                }
            }
        };
    }
}
