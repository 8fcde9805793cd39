"""One sentence for each figure, by its name in a report's result."""

from django.utils.translation import gettext_lazy as _

MEANINGS = {
    "percent_agreement": _("How often two people gave the same step the same label."),
    "alpha_nominal": _("Agreement beyond chance: 1 is perfect, and 0 is like guessing."),
    "alpha_ordinal": _("Like α, but labels that are next to each other count as partly agreeing."),
    "alpha_interval": _("Like α, but labels count as closer when their scores are closer."),
    "fleiss_kappa": _("Agreement beyond chance, when every step has the same number of labelers."),
    "cohen_kappa": _(
        "Agreement of two people beyond chance: 1 is perfect, and 0 is like guessing."
    ),
    "gwet_ac1": _("Agreement beyond chance that stays fair when one label is very common."),
    "first_error_exact_agreement": _(
        "How often two people chose the same step as the first error."
    ),
    "first_error_near_agreement": _("How often their first errors were at most one step apart."),
    "all_correct_pct": _("The share of traces in which no step is labeled as an error."),
    "avg_first_error_step": _("The average step of the first error, in traces that have an error."),
    "avg_correct_prefix_length": _(
        "The average number of steps before the first error. "
        "A trace without an error counts with all of its steps."
    ),
    "share_positive": _("The share of labeled steps that have a positive label."),
    "success_rate": _("The share of traces with an outcome whose outcome is success."),
    "mean_length": _("The average number of steps in a trace."),
    "step_acc": _("The share of steps that the judge got right. No answer counts as wrong."),
    "step_acc_judged": _("Step accuracy on only the traces that this judge has labeled."),
    "first_error_acc": _(
        "The share of traces in which the judge found the same first error, or also found none."
    ),
    "recall_neutral": _("Of the steps that are neutral, the share that the judge called neutral."),
    "recall_negative": _("Of the steps that are errors, the share that the judge called errors."),
    "agreement_with_final": _(
        "The share of their step labels that match the final label, "
        "on traces that a second person also labeled or reviewed."
    ),
    "agreement_with_model": _("The share of step labels that match those of the suggesting judge."),
    "gold_accuracy": _("The average score on gold traces, whose right labels are known."),
    "leniency": _(
        "Above 0, this person marks fewer steps as errors than others do on the same steps. "
        "Below 0, they mark more."
    ),
    "seconds_per_step": _("The active time for one step, as the median over traces."),
    "share_negative": _("The share of their labeled steps that they marked as errors."),
    "auroc": _(
        "How often a good step scores higher than a wrong one: 1 is perfect, and 0.5 is guessing."
    ),
    "auroc_gain": _("The model's AUROC less the baseline's, on the same steps."),
    "average_precision": _("Going down from the highest score, the share of steps that are good."),
    "error_average_precision": _("Going up from the lowest score, the share that are wrong."),
    "first_error_f1": _("The harmonic mean of the next two figures."),
    "faulty_accuracy": _("How often the model finds the very step of the first error."),
    "clean_accuracy": _("How often the model finds no error where there is none."),
    "calibration_error": _("How far scores are from the share of good steps, on average."),
    "brier": _("The mean squared distance between score and label: 0 is perfect."),
    "accuracy": _("The share of unlabeled steps that the panel is expected to get right."),
    "held_out_accuracy": _("The share of labeled steps that the panel got right."),
    "best_judge_accuracy": _("The share of labeled steps that the best single judge got right."),
}
